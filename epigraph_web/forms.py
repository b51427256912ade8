"""Forms made from pydantic models. The form draws and collects; the model, and then the analysis, does the checking."""

import json
import re
from collections.abc import Sequence
from typing import Any, Generic

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest
from pydantic import BaseModel, ValidationError

from analysis.engine.params import FITTING_KINDS, Option, as_list, in_form_words, options_of
from attributes.errors import InputError, listed
from attributes.references import NOTHING, TITLES
from attributes.validation import Model, explain
from epigraph_web.offers import Offers
from epigraph_web.typed_lists import ambiguities, as_line, items_in

WITH_THOUSANDS = r"[1-9]\d{0,2}(,\d{3})+"
BLACKLIST = "@blacklist"
NONE = ("", "—")


def as_sent(value: Any) -> list[str]:
    """A field's value as a browser sends it, in any order."""
    items = value if isinstance(value, list) else ["on" if value is True else value]
    return sorted(str(item) for item in items if item is not None and item is not False and item != "")


def edited(request: HttpRequest, model: type[BaseModel]) -> dict[str, str]:
    """Only the fields that differ from what their page showed, so that an older tab undoes nothing."""
    sent = request.POST.dict()
    return {name: sent[name] for name in model.model_fields if sent.get(name) not in (None, sent.get(f"shown_{name}"))}


class ModelForm(forms.Form, Generic[Model]):
    def __init__(
        self,
        model: type[Model],
        user: User,
        *arguments: Any,
        kind: str = "",
        without: Sequence[str] = (),
        project: str = "",
        **more: Any,
    ) -> None:
        super().__init__(*arguments, **more)
        self.model, self.kind, self.offers = model, kind, Offers(user, kind, project)
        self.options = [option for option in options_of(model) if option.name not in without]
        self.prominent = ["exclude"] if "blacklist" in self.offers.installed else []
        self.lacking: list[str] = []
        """Required fields for which the library has nothing that fits."""
        self.gone: dict[str, str] = {}
        """The inputs of an earlier job that can no longer be used, with their names. They stay chosen until removed."""
        for option in self.options:
            self.add_field(option)

    def add_field(self, option: Option) -> None:
        self.fields[option.name] = field = self.field_for(option)
        field.label, field.initial, field.required = option.label, option.default, option.required
        field.help_text = in_form_words(self.model, option.help)
        for choice, label in zip(option.choices, option.choice_labels, strict=True):
            field.help_text = f". {field.help_text}".replace(f". {choice}: ", f". {label}: ")[2:]
        field.error_messages |= {
            "required": "choose a track." if option.input else "this is required.",
            "invalid_choice": "that is no longer available. Choose again.",
        }
        default = option.default
        if option.many:
            value = as_list(self.initial.get(option.name, default))
            if not isinstance(field, forms.MultipleChoiceField):
                value, default = as_line(value, option), as_line(as_list(default), option)
                what, mark, usual = field.help_text.partition(" Default: ")
                field.help_text = f"{what} Put commas between them.{mark}{usual}"
            self.initial[option.name] = value
        field.default = json.dumps(as_sent(default))  # type: ignore[attr-defined]
        if option.input and self.kind:
            self.keep_gone(option)
        self.list_tracks(option)

    def preselect_blacklist(self) -> None:
        if self.offers.has_blacklist:
            self.initial["exclude"] = BLACKLIST
            self.list_tracks(next(option for option in self.options if option.name == "exclude"))

    def offer(self, name: str, value: str, label: str) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField) and isinstance(field.choices, list)
        field.choices = [(value, label), *field.choices]

    def keep_gone(self, option: Option) -> None:
        field = self.fields[option.name]
        assert isinstance(field, forms.ChoiceField) and isinstance(field.choices, list)
        offered = dict(field.choices)
        for reference in as_list(self.initial.get(option.name)):
            if reference not in offered:
                self.gone[reference] = self.offers.earlier_name(reference) or option.label
                self.offer(option.name, reference, f"{self.gone[reference]} (no longer available)")

    def chosen(self, option: Option) -> list[str]:
        sent: Any = self.data
        return sent.getlist(option.name) if self.is_bound else as_list(self.initial.get(option.name))

    def list_tracks(self, option: Option) -> None:
        if not option.input or option.input.role not in FITTING_KINDS:
            return
        field: Any = self.fields[option.name]
        field.listing = self.offers.listing(option, field.choices, set(self.chosen(option)))

    def field_for(self, option: Option) -> forms.Field:
        if not (option.input or option.choices):
            return forms.BooleanField() if option.type is bool else forms.CharField()
        if option.input:
            choices = self.offers.choices(option, [*self.chosen(option), *as_list(self.initial.get(option.name))])
        else:
            choices = [*zip(option.choices, option.choice_labels, strict=True)]
        if option.required and not choices:
            self.lacking.append(option.label)
        if option.many:
            return forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple)
        fallback = option.input.fallback[1:] if option.input and option.input.fallback else None
        if fallback and (fallback in self.offers.installed or self.initial.get(option.name) == NOTHING):
            return forms.ChoiceField(choices=[("", f"The installed {TITLES[fallback]}"), (NOTHING, "None"), *choices])
        return forms.ChoiceField(choices=[NONE, *choices] if option.default is None else choices)

    def group(self, basic: bool) -> list[forms.BoundField]:
        return [
            self[option.name] for option in self.options if (option.basic or option.name in self.prominent) == basic
        ]

    @property
    def basic(self) -> list[forms.BoundField]:
        return self.group(True)

    @property
    def advanced(self) -> list[forms.BoundField]:
        return self.group(False)

    @property
    def advanced_in_use(self) -> list[str]:
        """The labels of the advanced settings that are wrong, or differ from their defaults."""
        return [
            str(field.label)
            for field in self.advanced
            if field.errors or json.dumps(as_sent(field.value())) != field.field.default  # type: ignore[attr-defined]
        ]

    def result(self, **more: Any) -> Model:
        """The model, or an InputError that says what is wrong. Each fault is also shown beside its field."""
        faults = [f"{name}: {errors[0]}" for name, errors in self.errors.items()]
        values = self.values(faults)
        try:
            params = self.model.model_validate(values | more)
            if not faults:
                self.offers.check_tracks(params)
                return params
        except ValidationError as error:
            known = {fault.partition(": ")[0] for fault in faults}
            found = dict.fromkeys(explain([problem], []) for problem in error.errors())
            faults += [fault for fault in found if fault.partition(": ")[0] not in known]
        except InputError as error:
            faults = [str(error)]
        for name, _, reason in (fault.partition(": ") for fault in faults):
            if name in self.fields:
                reason = in_form_words(self.model, reason)
                self.errors[name] = self.error_class([reason[0].upper() + reason[1:]])
        raise InputError(in_form_words(self.model, " ".join(faults)))

    def values(self, faults: list[str]) -> dict[str, Any]:
        """What was filled in, as the model takes it. Adds to `faults`."""
        values = {}
        for option in (option for option in self.options if option.name in self.cleaned_data):
            value = self.cleaned_data[option.name]
            if gone := [self.gone[item] for item in as_list(value) if item in self.gone] if option.input else []:
                verb = "is" if len(gone) == 1 else "are"
                faults.append(f"{option.name}: {listed(gone)} {verb} no longer available. Choose again.")
            if option.many and option.choices and option.default and not value:
                faults.append(f"{option.name}: tick at least one.")
            if option.many and option.input:
                if 0 < len(value) < option.input.least:
                    faults.append(f"{option.name}: tick at least {option.input.least}; only {len(value)} is ticked.")
                # Checkboxes come back in the list's order; running again must keep the earlier one.
                earlier, ticked = self.initial.get(option.name) or [], set(value)
                kept = [item for item in earlier if item in ticked]
                value = list(dict.fromkeys([*kept, *value]))
            elif option.many and isinstance(value, str):
                value = items_in(value, option)
                faults += ambiguities(value, option)
            elif option.type is int and re.fullmatch(WITH_THOUSANDS, value):
                value = value.replace(",", "")
            if value not in ("", []):
                values[option.name] = option.type(value) if option.choices and not option.many else value
        return values
