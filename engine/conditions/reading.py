"""How a clinic's files are read. An import keeps the answers here, for the next one."""

from typing import Literal

from tandem.engine.conditions.base import Section, Text

DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]
Results = Literal["own-row", "next-row", "later-rows"]
Limits = Literal["limit", "half", "unknown"]
LeadingZeros = Literal["ignore", "keep"]


class ReadingSettings(Section):
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    results: Results | None = None
    limits: Limits | None = None
    ids: Literal["per-site", "rows"] | None = None
    plain_sites: tuple[
        Text, ...
    ] = ()  # stored before ids were told apart, so they stay as they are
    leading_zeros: LeadingZeros | None = None
    visit: Text | None = None  # the header of the visit numbers
