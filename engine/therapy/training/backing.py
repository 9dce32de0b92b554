"""Which options' figures the trials stand behind, given the patients that the clinic has."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tandem.engine.text.messages import Message
from tandem.engine.therapy.evidence.network import Network
from tandem.engine.therapy.evidence.prior import TrialPrior, trial_prior

# About how many of a clinic's patients the trials of an option are worth.
TRIALS_WORTH = 30


@dataclass(frozen=True)
class Backing:
    """For one aspect, by option."""

    prior: TrialPrior | None
    is_alone: bool  # the records are still too few to count
    trials: np.ndarray  # how many are behind the figure
    suffices: np.ndarray  # whether they give a figure however few patients had the option
    lacks: list[Message]  # why they do not

    def counted(self, patients: np.ndarray) -> np.ndarray:
        """Of each option's patients with an outcome, those who are behind its figure."""
        return patients * (not self.is_alone)

    def sources(self, patients: np.ndarray) -> np.ndarray:
        return np.where(self.trials, np.where(self.counted(patients), "both", "trials"), "records")

    @classmethod
    def of(
        cls,
        network: Network | None,
        options: list[str],
        about: dict[str, str],
        are_enough: Callable[[list[str]], bool],
        stretch: float,
    ) -> "Backing":
        """`are_enough` tells whether some options' patients, taken together, give a level.

        `stretch` is the time that an event is asked for, as a share of its period.
        """
        pieces, is_alone = [], False
        if network:
            placed = [p for p in network.pieces_by_size if are_enough(network.options_in(p))]
            # A lone option's trials compare it with no other, so they can only tell its level.
            pieces = [p for p in placed if len(network.options_in(p)) > 1]
            pieces = pieces or [p for p in placed if network.level(p)][:1]
            if not pieces and stretch == 1 and not any(are_enough([key]) for key in options):
                usable = (p for p in network.pieces_by_size if network.options_in(p))
                pieces = [p for p in usable if network.level(p)][:1]
                is_alone = bool(pieces)
        prior = trial_prior(network, pieces) if network and pieces else None
        covered = prior.covered if prior else np.zeros(len(options), bool)
        counts = network.trials.reindex(options, fill_value=0).to_numpy() if network else 0

        def lack(option: str) -> Message:
            if network is None or option not in network.names:
                return Message("evidence.no_trials", **about)
            if stretch != 1:
                return Message("evidence.other_time", **about)
            if prior or any(are_enough([key]) for key in options):
                return Message("evidence.not_linked", **about)
            return Message("evidence.no_level", **about)

        return cls(
            prior, is_alone, counts * covered, covered & (stretch <= 1), list(map(lack, options))
        )
