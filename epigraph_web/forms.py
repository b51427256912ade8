"""Forms made from pydantic models. The form draws and collects; the model, and then the analysis, does the checking."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any, Generic

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.safestring import SafeString, mark_safe
from pydantic import BaseModel, ValidationError

from analysis.engine.kind import all_kinds
from analysis.engine.params import FITTING_KINDS, Option, as_list, in_form_words, options_of, references
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.genome import BUILT_IN
from attributes.options import path_in
from attributes.references import NOTHING, TITLES, is_reference
from attributes.track import EMPTY
from attributes.validation import Model, explain
from epigraph_web.jobs.listing import labelled
from epigraph_web.jobs.models import Job
from epigraph_web.jobs.pins import as_id
from epigraph_web.library.catalogue import Listed, catalogue, labelled_files
from epigraph_web.library.models import Upload
from epigraph_web.library.references import shelf
from epigraph_web.picker import SHOWN, shared_groups

BETWEEN_LENGTHS = r"[,;]?\s+(?![kKmM]?b)|;|,(?!\d{3}\b)|(?<=\d{4}),"  # but not within "5 kb" or "10,000"
WITH_THOUSANDS = r"[1-9]\d{0,2}(,\d{3})+"
ONE_OR_SEVERAL = r"\d{2,3}(,\d{3})*,[1-9]\d\d(,\d{3})*"
BLACKLIST = "@blacklist"
NONE = ("", "—")
KEYWORDS = {"all": "all (the whole signal)", "rest": "rest (all other candidates)"}
BOX = '<label{3}><input type="checkbox" name="{0}" value="{1}"{4}> {2}</label>'
OPTION = '<option{3} value="{1}"{4}>{2}</option>'
FEW = 6
"""So many boxes need no search."""
Choices = list[tuple[str, str]]


def items_in(line: str, option: Option) -> list[str]:
    """Names may hold spaces, if commas stand between them."""
    by_commas = option.is_spaced or re.search("[,;]", line)
    between = BETWEEN_LENGTHS if option.type is int else r"\s*[,;]\s*" if by_commas else r"\s+"
    return list(filter(None, re.split(between, line)))


def as_line(items: list, option: Option) -> str:
    """What `items_in` takes apart again."""
    line = ", ".join(map(str, items))
    return f"{line}," if len(items) == 1 and " " in line and not option.is_spaced else line


def as_sent(value: Any) -> list[str]:
    """A field's value as a browser sends it, in any order."""
    items = value if isinstance(value, list) else ["on" if value is True else value]
    return sorted(str(item) for item in items if item is not None and item is not False and item != "")


def edited(request: HttpRequest, model: type[BaseModel]) -> dict[str, str]:
    """Only the fields that differ from what their page showed, so that an older tab undoes nothing."""
    sent = request.POST.dict()
    return {name: sent[name] for name in model.model_fields if sent.get(name) not in (None, sent.get(f"shown_{name}"))}


def without_rows(track: Listed) -> Attribute:
    """Its name, sample and fields, which is cheap for hundreds of tracks where opening them is not."""
    fields = dict(track.fields)
    return Attribute(track.name, "signal", "missing", EMPTY, {}, sample=fields.pop("sample", None), fields=fields)


@dataclass
class Listing:
    """What field.html lists of the library. Django's own widgets take several times as long to draw."""

    role: str
    rows: SafeString
    """Its tick boxes or options."""
    count: int
    groups: list[str]
    searchable: bool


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
        self.model, self.user, self.kind, self.project = model, user, kind, project
        self.options = [option for option in options_of(model) if option.name not in without]
        self.installed: dict[str, list[str]] = {}
        """For an analysis: by role, the genomes that have that reference."""
        for record in shelf().records() if kind else ():
            self.installed.setdefault(record.role, []).append(record.genome)
        self.prominent = ["exclude"] if "blacklist" in self.installed else []
        self.lacking: list[str] = []
        """Required fields for which the library has nothing that fits."""
        self.gone: dict[str, str] = {}
        """The inputs of an earlier job that can no longer be used, with their names. They stay chosen until removed."""
        self.fitting: dict[str, list[Listed]] = {}
        self.groups: dict[str, list[str]] = {}
        """These two are by role."""
        for option in self.options:
            self.add_field(option)

    @cached_property
    def tracks(self) -> dict[str, Listed]:
        """Those of the form's project come first."""
        tracks = sorted(catalogue(self.user, ready=True), key=lambda track: self.project not in track.projects)
        return {track.id: track for track in tracks}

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
        """If any of the user's tracks is on a genome that has one."""
        if {track.genome for track in self.tracks.values()} & set(self.installed.get("blacklist", ())):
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
                job = Job.objects.visible_to(self.user).filter(inputs__has_key=reference).first()
                self.gone[reference] = path_in(job.inputs[reference]["spelled"]) if job else option.label
                self.offer(option.name, reference, f"{self.gone[reference]} (no longer available)")

    def chosen(self, option: Option) -> list[str]:
        sent: Any = self.data
        return sent.getlist(option.name) if self.is_bound else as_list(self.initial.get(option.name))

    def list_tracks(self, option: Option) -> None:
        if not option.input or option.input.role not in FITTING_KINDS:
            return
        field: Any = self.fields[option.name]
        fitting, chosen = self.fitting[option.input.role], set(self.chosen(option))
        row, tick = (BOX, " checked") if option.many else (OPTION, " selected")
        cells = (
            (option.name, value, label, " data-track" if value in self.tracks else "", tick if value in chosen else "")
            for value, label in field.choices
        )
        # A template's loop over a form's thousand rows would take a fifth of the page's time.
        rows = mark_safe("".join(row.format(*map(escape, each)) for each in cells))
        if option.many and option.input.role not in self.groups:
            self.groups[option.input.role] = shared_groups(fitting)
        groups = self.groups[option.input.role] if option.many else []
        searchable = bool(groups) or len(fitting) > (FEW if option.many else SHOWN)
        field.listing = Listing(option.input.role, rows, len(fitting), groups, searchable)

    def field_for(self, option: Option) -> forms.Field:
        if not (option.input or option.choices):
            return forms.BooleanField() if option.type is bool else forms.CharField()
        choices = self.inputs_for(option) if option.input else [*zip(option.choices, option.choice_labels, strict=True)]
        if option.required and not choices:
            self.lacking.append(option.label)
        if option.many:
            return forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple)
        fallback = option.input.fallback[1:] if option.input and option.input.fallback else None
        if fallback and (fallback in self.installed or self.initial.get(option.name) == NOTHING):
            return forms.ChoiceField(choices=[("", f"The installed {TITLES[fallback]}"), (NOTHING, "None"), *choices])
        return forms.ChoiceField(choices=[NONE, *choices] if option.default is None else choices)

    def inputs_for(self, option: Option) -> Choices:
        assert option.input
        if option.input.role == "genome":
            return [(name, name) for name in BUILT_IN] + self.uploads("genome")
        if option.input.role == "trained":
            jobs = Job.objects.visible_to(self.user).light().filter(kind=self.kind, status="done")
            earlier_model = jobs.filter(pk=as_id(self.initial.get(option.name) or ""))
            labels = labelled([*jobs[:SHOWN], *earlier_model])
            return list(labels.items()) + self.uploads("model")
        return [(word, KEYWORDS.get(word, word)) for word in option.input.keywords] + self.tracks_for(option)

    def uploads(self, purpose: str) -> Choices:
        return list(labelled_files(Upload.objects.filter(owner=self.user, purpose=purpose)).items())

    def tracks_for(self, option: Option) -> Choices:
        """The installed references, the first tracks that fit, and whichever others are chosen."""
        assert option.input
        role = option.input.role
        if role not in self.fitting:
            self.fitting[role] = [track for track in self.tracks.values() if track.fits(role)]
        chosen = dict.fromkeys([*self.chosen(option), *as_list(self.initial.get(option.name))])
        choices = {
            f"@{name}": f"Installed {TITLES[name]} ({listed(genomes, 4)})"
            for name, genomes in self.installed.items()
            if role in ("regions", "features", "values")
        }
        choices |= {
            track.id: track.label for at, track in enumerate(self.fitting[role]) if at < SHOWN or track.id in chosen
        }
        for reference in chosen:
            # An earlier job may have named a track with read options, as ID::key=value.
            name, marked, rest = reference.partition("::")
            if marked and (name in choices or (name in self.tracks and self.tracks[name].fits(role))):
                choices[reference] = f"{choices.get(name) or self.tracks[name].label} with {rest}"
            elif is_reference(reference):
                choices.setdefault(reference, reference)
        return list(choices.items())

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
                self.check_tracks(params)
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
                if option.type is int and (both := [item for item in value if re.fullmatch(ONE_OR_SEVERAL, item)]):
                    one, several = (both[0].replace(",", between) for between in ("", ", "))
                    faults.append(f"{option.name}: is {both[0]} one length or several? Write {one}, or {several}.")
            elif option.type is int and re.fullmatch(WITH_THOUSANDS, value):
                value = value.replace(",", "")
            if value not in ("", []):
                values[option.name] = option.type(value) if option.choices and not option.many else value
        return values

    def check_tracks(self, params: Model) -> None:
        """Refuse now what the job would refuse as soon as it saw its tracks."""
        named = [path_in(name) for _, _, names in references(params) for name in names]
        on = {self.tracks[key].genome: self.tracks[key].name for key in named if key in self.tracks}
        if (genome := getattr(params, "genome", None)) and on:
            on[genome] = "the chosen genome"
        if len(assemblies := [name for name in on if name in BUILT_IN]) > 1:
            first, second = assemblies[:2]
            raise InputError(
                f"{on[first]} is on {first}, but {on[second]} is {'' if second == genome else 'on '}{second}. Tracks "
                "of different assemblies cannot be combined: lift one over first."
            )
        kind = all_kinds().get(self.kind)
        if kind and kind.checks_early and all(name in self.tracks for name in getattr(params, "tracks", ())):
            known = {key: without_rows(self.tracks[key]) for key in named if key in self.tracks}
            kind.module("early").check(params, known)
