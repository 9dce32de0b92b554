"""Suggestions by domain on the left, and the child's plan and the family's wishes on the right."""

from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from tandem.engine.goals import (
    DOMAIN,
    MASTERED,
    MAX_NAME_LENGTH,
    STARTED,
    TARGET,
    WEIGHTS,
    Goal,
    GoalRecommender,
    GoalRecords,
    MethodName,
    mastery_text,
)
from tandem.engine.text import say, wording
from tandem.pages import markup
from tandem.pages.binding import bound
from tandem.pages.goals.workspace import GoalsWorkspace, attempt
from tandem.pages.markup import plain

SUGGESTED = 5
CHANCE_NOTES = {
    True: "The chance of mastery allows for this child’s scores and pace so far.",
    False: "There are too few results yet to fit the chance of mastery to this child.",
}


def render(
    workspace: GoalsWorkspace, recommender: GoalRecommender, child: str, method: MethodName
) -> None:
    left, right = st.columns([3, 2], gap="large")
    with right:
        _weights(workspace, recommender.records, child)
        _running(workspace, recommender.records, child)
        _declined(workspace, recommender.records, child)
        _own_goal(workspace, recommender.records)
    with left, st.container(gap="xsmall"):
        st.subheader("What could come next", anchor=False)
        if recommender.lacking_data:
            st.info(f"{recommender.lacking_data} Until then, add goals of your own.")
            return
        own_records = recommender.records.of(child)
        with st.spinner("Learning from the programmes…"):
            suggestions = recommender.suggest(*own_records, method, SUGGESTED)
            waiting = recommender.held_back(*own_records).get(child) if method == "next" else None
        for warning in recommender.unusual(*own_records).values():
            st.warning(plain(warning))
        if suggestions.empty and waiting:
            st.text("The likely next goals each need an earlier skill that is not recorded yet.")
        elif suggestions.empty:
            st.text("Other children’s records give no ground for a suggestion now.")
        for _, group in suggestions.groupby(DOMAIN, sort=False):
            for _, row in group.iterrows():
                _suggestion(workspace, row)
        if waiting:
            _prerequisites(workspace, waiting)
        if method == "next" and (past := recommender.outgrown(*own_records).get(child)):
            with st.expander(f"Earlier goals that are skipped ({len(past)})"):
                st.caption(
                    "Most children with such scores had had these. If this child still needs one, "
                    "add it as a goal of your own."
                )
                st.text("\n".join(f"{domain}: {target}" for domain, target in past))
        st.caption(f"{say('goals.note')} {CHANCE_NOTES[recommender.prognosis.is_personal]}")


def _prerequisites(workspace: GoalsWorkspace, waiting: dict[Goal, Goal]) -> None:
    st.subheader("Can they do this already?", anchor=False)
    for need, (_, target) in waiting.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center", gap="xsmall"):
            markup.draw(
                "goal", domain=need[0], target=need[1], lines=[f"It comes before: {target}"]
            )
            _button("Yes", workspace, need, partial(workspace.plan.master, need, date.today()))
            _button(
                "Not yet: start it",
                workspace,
                need,
                partial(workspace.plan.accept, need, date.today()),
            )


def _suggestion(workspace: GoalsWorkspace, suggestion: pd.Series) -> None:
    goal = suggestion[DOMAIN], suggestion[TARGET]
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="xsmall"):
        markup.draw(
            "goal",
            domain=goal[0],
            target=goal[1],
            lines=[suggestion["reason"], mastery_text(suggestion)],
        )
        _button(
            "Add to plan",
            workspace,
            goal,
            partial(workspace.plan.accept, goal, date.today()),
            primary=True,
        )
        _button("Decline", workspace, goal, partial(workspace.plan.wish, *goal, 0))


def _running(workspace: GoalsWorkspace, records: GoalRecords, child: str) -> None:
    programme = records.of(child)[1]
    running = programme[programme[MASTERED].isna()].sort_values(STARTED, kind="stable")
    done = programme.dropna(subset=MASTERED).sort_values(MASTERED, ascending=False, kind="stable")
    with st.container(gap="xsmall", key="running"):
        st.subheader("Working on now", anchor=False)
        if running.empty:
            st.text("Nothing yet.")
        for _, row in running.iterrows():
            goal = row[DOMAIN], row[TARGET]
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                markup.draw(
                    "goal",
                    domain="",
                    target=goal[1],
                    lines=[f"{goal[0]}, since {wording.day(row[STARTED])}"],
                )
                _button(
                    "Mastered", workspace, goal, partial(workspace.plan.master, goal, date.today())
                )
                with st.popover("Remove", type="tertiary", key=f"{workspace.form}:remove:{goal}"):
                    _button(
                        "Remove it, as never started",
                        workspace,
                        goal,
                        partial(workspace.plan.remove, goal),
                    )
    with st.expander(f"Mastered ({len(done)})", key=f"{workspace.form}:done"):
        _mastered(workspace, done)


def _mastered(workspace: GoalsWorkspace, done: pd.DataFrame) -> None:
    days = {(row[DOMAIN], row[TARGET]): wording.day(row[MASTERED]) for _, row in done.iterrows()}
    if not days:
        return
    goal = st.selectbox(
        "Reopen a goal",
        list(days),
        None,
        lambda goal: f"{goal[1]} ({goal[0]})",
        f"{workspace.form}:reopen:{len(days)}",
        placeholder="Choose one that is not mastered after all",
    )
    if goal:
        label = f"Reopen it, and delete its mastery of {days[goal]}"
        _button(label, workspace, goal, partial(workspace.plan.reopen, goal))
    rows = [(target, domain, day) for (domain, target), day in days.items()]
    markup.table(pd.DataFrame(rows, columns=["Goal", "Area", "On"]))


def _weights(workspace: GoalsWorkspace, records: GoalRecords, child: str) -> None:
    weights = records.wishes_of(child)[0]

    def weigh(domain: str, weight: float) -> None:
        attempt(workspace.plan.wish, domain, None, weight)

    with st.expander("What matters most to the family?", key=f"{workspace.form}:wishes"):
        for domain, weight in weights.items():
            st.segmented_control(
                plain(domain),
                list(WEIGHTS),
                format_func=WEIGHTS.__getitem__,
                required=True,
                **bound(
                    f"{workspace.form}:weight:{domain}", weight, partial(weigh, domain), "default"
                ),
            )


def _declined(workspace: GoalsWorkspace, records: GoalRecords, child: str) -> None:
    declined = records.wishes_of(child)[1]
    with st.expander(f"Declined ({len(declined)})", key=f"{workspace.form}:declined"):
        for goal in declined:
            with st.container(horizontal=True, vertical_alignment="center"):
                markup.draw("goal", domain="", target=goal[1], lines=[goal[0]])
                _button("Allow again", workspace, goal, partial(workspace.plan.wish, *goal, 1))


def _own_goal(workspace: GoalsWorkspace, records: GoalRecords) -> None:
    goals, choose = (
        records.goals,
        partial(st.selectbox, index=None, accept_new_options=True, placeholder="Choose or type"),
    )
    with st.expander("Add a goal of your own", key=f"{workspace.form}:own"):
        domain = choose("Domain", goals[DOMAIN].unique(), key=f"{workspace.form}:domain")
        target = choose(
            "Target",
            goals.loc[goals[DOMAIN] == domain, TARGET],
            key=f"{workspace.form}:target:{domain}",
        )
        if domain and target:
            goal = domain[:MAX_NAME_LENGTH], target[:MAX_NAME_LENGTH]
            with st.container(horizontal=True):
                _button(
                    "Start it", workspace, goal, partial(workspace.plan.accept, goal, date.today())
                )
                _button(
                    "They can do it already",
                    workspace,
                    goal,
                    partial(workspace.plan.master, goal, date.today()),
                )


def _button(
    label: str, workspace: GoalsWorkspace, goal: Goal, change: partial, primary: bool = False
) -> None:
    st.button(
        label,
        f"{workspace.form}:{label}:{goal}",
        on_click=attempt,
        args=[change],
        type="primary" if primary else "secondary",
    )
