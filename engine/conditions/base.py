"""What every table of a condition file shares."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

from tandem.engine.common.errors import SCREENFUL, unknown_name

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            if unknown := [key for key in data if key not in known][:SCREENFUL]:
                raise ValueError(". ".join(unknown_name("key", key, known) for key in unknown))
        return data
