"""Forms made from pydantic models. The form only draws and collects; the model does the checking."""

import re
from collections.abc import Sequence
from typing import Any, Generic

from django import forms
from django.conf import settings
from django.contrib.auth.models import User

from analysis.engine.params import FITTING_KINDS, Option, as_list, options_of
from attributes.errors import InputError, listed
from attributes.genome import BUILT_IN
from attributes.options import Model, validated
from attributes.references import NOTHING, TITLES, is_reference
from attributes.references.shelf import Shelf
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import as_id
from epigraph_web.library.models import Entry, Upload

BETWEEN_LENGTHS = r"[,;]?\s+(?![kKmM]?b)|;|,(?!\d{3}\b)"  # but not within "5 kb" or "10,000"
BLACKLIST = "@blacklist"
NONE = ("", "—")


def items_in(line: str, *, are_lengths: bool) -> list[str]:
    """Names may hold spaces, if commas stand between them."""
    between = BETWEEN_LENGTHS if are_lengths else r"\s*[,;]\s*" if re.search("[,;]", line) else r"\s+"
    return list(filter(None, re.split(between, line)))


def as_line(items: list) -> str:
    words = list(map(str, items))
    return ", ".join(words) + "," if any(" " in word for word in words) else " ".join(words)


class ModelForm(forms.Form, Generic[Model]):
    def __init__(
        self,
        model: type[Model],
        user: User,
        *arguments: Any,
        kind: str = "",
        without: Sequence[str] = (),
        **more: Any,
    ) -> None:
        super().__init__(*arguments, **more)
        self.model, self.user, self.kind = model, user, kind
        self.options = [option for option in options_of(model) if option.name not in without]
        needed = any(option.input and option.input.role in FITTING_KINDS for option in self.options)
        self.attributes = list(Entry.objects.visible_to(user).ready().order_by("simulated", "name")) if needed else []
        self.installed: dict[str, list[str]] = {}
        """For an analysis: by role, the genomes that have that reference."""
        for record in Shelf(settings.DATA.root).records() if kind else ():
            self.installed.setdefault(record.role, []).append(record.genome)
        self.prominent = ["exclude"] if "blacklist" in self.installed else []
        self.lacking: list[str] = []
        """Required fields for which the library has nothing that fits."""
        self.gone: dict[str, str] = {}
        """The inputs of an earlier job that can no longer be used, with their names. They stay chosen until removed."""
        for option in self.options:
            self.fields[option.name] = field = self.field_for(option)
            field.label, field.help_text, field.initial = option.label, option.help, option.default
            field.required = option.required
            if option.many:
                value = as_list(self.initial.get(option.name, option.default))
                is_ticked = isinstance(field, forms.MultipleChoiceField)
                self.initial[option.name] = value if is_ticked else as_line(value)
            if option.input and kind:
                self.keep_gone(option)

    def preselect_blacklist(self) -> None:
        """If any of the user's tracks is on a genome that has one."""
        genomes = {attribute.version.genome for attribute in self.attributes if attribute.version}
        if genomes & set(self.installed.get("blacklist", ())):
            self.initial["exclude"] = BLACKLIST

    def offer(self, name: str, value: str, label: str) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField) and isinstance(field.choices, list)
        field.choices = [(value, label), *field.choices]

    def keep_gone(self, option: Option) -> None:
        field = self.fields[option.name]
        assert isinstance(field, forms.ChoiceField)
        for reference in as_list(self.initial.get(option.name)):
            if not field.valid_value(reference):
                job = Job.objects.visible_to(self.user).filter(inputs__has_key=reference).first()
                self.gone[reference] = job.inputs[reference]["spelled"].partition("::")[0] if job else option.label
                self.offer(option.name, reference, f"{self.gone[reference]} (no longer available)")

    def field_for(self, option: Option) -> forms.Field:
        choices = self.inputs_for(option) if option.input else [(choice, choice) for choice in option.choices]
        if option.input or choices:
            if option.many:
                picker = forms.CheckboxSelectMultiple()
                picker.groups = self.groups_among(choices)  # type: ignore[attr-defined]
                return forms.MultipleChoiceField(choices=choices, widget=picker)
            fallback = option.input.fallback[1:] if option.input and option.input.fallback else None
            if fallback and (fallback in self.installed or self.initial.get(option.name) == NOTHING):
                return forms.ChoiceField(
                    choices=[("", f"The installed {TITLES[fallback]}"), (NOTHING, "None"), *choices]
                )
            return forms.ChoiceField(choices=[NONE, *choices] if option.default is None else choices)
        return forms.BooleanField() if option.type is bool else forms.CharField()

    def groups_among(self, choices: list[tuple[str, str]]) -> dict[str, str]:
        """For each value of a field that several tracks share, such as "mark = H3K27ac", their ids."""
        offered, groups = dict(choices), dict[str, list[str]]()
        for attribute in self.attributes:
            for field, value in attribute.fields.items() if str(attribute.id) in offered else ():
                groups.setdefault(f"{field} = {value}", []).append(str(attribute.id))
        return {label: " ".join(ids) for label, ids in sorted(groups.items()) if len(ids) > 1}

    def inputs_for(self, option: Option) -> list[tuple[str, str]]:
        assert option.input
        uploads = Upload.objects.filter(owner=self.user)
        if option.input.role == "genome":
            uploaded = [(str(upload.id), upload.name) for upload in uploads.filter(purpose="genome")]
            choices = [(name, name) for name in BUILT_IN] + uploaded
        elif option.input.role == "trained":
            jobs = Job.objects.visible_to(self.user).filter(kind=self.kind, status="done")
            earlier_model = jobs.filter(pk=as_id(self.initial.get(option.name) or ""))
            choices = [
                (str(job.id), f"{job.title} ({job.created:%Y-%m-%d %H:%M})")
                for job in dict.fromkeys([*jobs[:200], *earlier_model])
            ]
            choices += [(str(upload.id), upload.name) for upload in uploads.filter(purpose="model")]
        else:
            fitting = [attribute for attribute in self.attributes if attribute.fits(option.input.role)]
            choices = [(word, word) for word in option.input.keywords]
            choices += [(str(attribute.id), attribute.label) for attribute in fitting]
            if option.input.role in ("regions", "features", "values"):
                choices += [
                    (f"@{role}", f"Installed {TITLES[role]} ({listed(genomes, 4)})")
                    for role, genomes in self.installed.items()
                ]
            # An earlier job may have named an attribute with read options, as ID::key=value.
            labels = dict(choices)
            given = self.data.getlist(option.name) if hasattr(self.data, "getlist") else []
            for reference in dict.fromkeys([*given, *as_list(self.initial.get(option.name))]):
                name, marked, rest = reference.partition("::")
                if marked and name in labels:
                    choices.append((reference, f"{labels[name]} with {rest}"))
                elif reference not in labels and is_reference(reference):
                    choices.append((reference, reference))
        if option.required and not choices:
            self.lacking.append(option.label.lower())
        return choices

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
    def advanced_in_use(self) -> bool:
        def written(value: Any) -> str:
            return " ".join(map(str, value)) if isinstance(value, list) else str(value or "")

        return any(field.errors or written(field.value()) != written(field.field.initial) for field in self.advanced)

    def result(self, **more: Any) -> Model:
        """The model, or an InputError that says what is wrong."""
        if not self.is_valid():
            raise InputError(" ".join(f"{self[name].label}: {errors[0]}" for name, errors in self.errors.items()))
        values = {}
        for option in self.options:
            value = self.cleaned_data[option.name]
            if gone := [self.gone[item] for item in as_list(value) if item in self.gone] if option.input else []:
                raise InputError(f"{option.label}: {listed(gone)} is no longer available. Choose another, or none.")
            if option.many and option.choices and option.default and not value:
                raise InputError(f"{option.label}: tick at least one.")
            if option.many and isinstance(value, str):
                value = items_in(value, are_lengths=option.type is int)
            elif option.many and option.input:
                # Checkboxes come back in the list's order; running again must keep the earlier one.
                earlier = self.initial.get(option.name) or []
                value = [item for item in earlier if item in value] + [item for item in value if item not in earlier]
            if value not in ("", []):
                values[option.name] = option.type(value) if option.choices and not option.many else value
        return validated(self.model, values | more)
