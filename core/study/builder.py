"""Planning a study's videos, trials and answer key in memory, before any file is written."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from core.common.cache import Cache
from core.common.errors import InputError
from core.edit.timeline import Timeline
from core.edit.transitions.catalog import CUT, NAMES, POPULARITY
from core.media.picture import Picture
from core.media.samples import PHOTOS, photo_credit
from core.media.source import Source
from core.model.features.extract import extract_all_features
from core.model.inference import Model
from core.model.styles import AnyStyle, LearnedStyle
from core.recommend.joins import recommend_for
from core.recommend.methods import JoinContext, Method, ask_method
from core.recommend.settings import AUTOTRANSITION, Settings
from core.render.encoder import Encoding
from core.render.previews import write_pictures, write_playable
from core.study.blinded import CHECK, PAIRS, PRACTICE, BlindedStudy, Trial
from core.study.design import CONSENT, STYLED, TITLE, Design
from core.study.footage import SAMPLES, StimulusSet, practice_material, reference_material

# Prolific asks for two attention checks in studies of five minutes or more, and some raters take
# longer than estimated.
_TWO_CHECKS_MINUTES = 4

_CHECK_S = 2.5
_SIZE, _FPS = (640, 360), Fraction(10)


@dataclass
class StudyBuilder:
    """A builder of a study's trials, which also collects the videos that need rendering.

    Videos are named by their paths in the study's folder.
    """

    design: Design
    model: Model
    cache: Cache
    sets: Sequence[StimulusSet]
    styles: Sequence[AnyStyle]
    references: dict[str, list[Source]]  # the researcher's own, by style
    methods: Mapping[str, Method]  # the researcher's own conditions
    stimuli: list[dict[str, Timeline]] = field(default_factory=list)  # the versions of each set
    extras: dict[str, Timeline] = field(default_factory=dict)  # rendered smaller
    others: dict[str, Callable[[Path], None]] = field(default_factory=dict)  # with their writers
    versions: list[dict[str, Any]] = field(default_factory=list)
    identical: list[dict[str, Any]] = field(default_factory=list)
    trials: list[tuple[Trial, dict[str, Any]]] = field(default_factory=list)

    def build(self, study_id: str) -> tuple[BlindedStudy, dict[str, Any]]:
        """Return the blinded study and its key. Answers are stored under `study_id`."""
        design, random = self.design, np.random.default_rng(self.design.seed)
        for number, stimulus_set in enumerate(self.sets):
            self._add_set(stimulus_set, np.random.default_rng([design.seed, number]))
        if not self.trials:
            first = self.identical[0]
            raise InputError(
                f"no trial is left: in {first['set']}, {' and '.join(first['conditions'])} chose "
                "the same transitions; give the sets more clips, or set other `conditions`"
            )
        trials = [self.trials[place] for place in random.permutation(len(self.trials))]
        practice, example = practice_material(design, self.cache)
        practice_videos = [self._extra(practice.version([name])) for name in ("mix", "cube")]
        shown = (self._extra(example.version(["cube"])),) if self.styles else ()
        right, wrong = (self._name("extras", CHECK, wanted) for wanted in (True, False))
        self.others |= {
            name: partial(write_attention_check, wanted=name == right) for name in (right, wrong)
        }
        study = BlindedStudy(
            study_id,
            design.design,
            design.title or TITLE,
            design.consent or CONSENT,
            design.completion_code or self._token(study_id)[:8].upper(),
            photo_credit([name for name in SAMPLES if self._uses_clip(PHOTOS[name].path)]),
            min(design.trials_per_rater or len(trials), len(trials)),
            Trial(PRACTICE, tuple(practice_videos), practice.timing.seconds, shown),
            Trial(CHECK, tuple(sorted((right, wrong))), _CHECK_S),
            tuple(trial for trial, _ in trials),
        )
        if study.minutes(self._reference_seconds()) >= _TWO_CHECKS_MINUTES:
            study = replace(study, n_checks=2)
        manifest = self.model.manifest
        return study, {
            "id": study_id,
            "seed": design.seed,
            "model": {"sha256": manifest.weights_sha256, "summary": manifest.summary},
            "conditions": design.conditions,
            "check": right,
            "trials": {trial.id: about for trial, about in self.trials},
            "versions": self.versions,
            "identical": self.identical,
            "wording": design.wording,
        }

    def _add_set(self, stimulus_set: StimulusSet, random: np.random.Generator) -> None:
        """Add a stimulus set's versions and trials, skipping trials with identical options."""
        design, videos = self.design, {}
        made: dict[tuple[str, str | None], str] = {}

        def video(condition: str, style: AnyStyle | None) -> str:
            style = style if condition in (*STYLED, *self.methods) else None
            name = style.name if style else None
            if (condition, name) not in made:
                if condition in self.methods:
                    names = self._run_method(condition, stimulus_set, name)
                else:
                    names = choose_transitions(
                        condition, stimulus_set, style, self.model, self.cache, random
                    )
                timeline = stimulus_set.version(names, name)
                made[condition, name] = file = self._name(
                    "stimuli", stimulus_set.name, timeline.content
                )
                videos[file] = timeline
                about = {"set": stimulus_set.name, "style": name, "condition": condition}
                self.versions.append({"video": file, **about, "transitions": names})
            return made[condition, name]

        first, *rest = design.conditions
        groups = [(first, each) for each in rest] if design.design == PAIRS else [(first, *rest)]
        styles: Sequence[AnyStyle | None] = self.styles
        for style in styles or [None]:
            for group in groups:
                chosen = [video(condition, style) for condition in group]
                files = dict(zip(chosen, group, strict=True))
                about = {"set": stimulus_set.name, "style": style.name if style else ""}
                if len(files) < len(group):
                    alike = [c for c, v in zip(group, chosen, strict=True) if chosen.count(v) > 1]
                    self.identical.append(about | {"conditions": alike})
                    continue
                shown = self._references(stimulus_set, style) if style else ()
                generated = bool(style and style.name not in self.references)
                name = self._token(about, group)[:8]
                trial = Trial(name, tuple(sorted(files)), stimulus_set.timing.seconds, shown)
                self.trials.append((trial, about | {"options": files, "generated": generated}))
        self.stimuli.append(videos)

    def _run_method(self, name: str, subject: StimulusSet, style: str | None) -> tuple[str, ...]:
        """Return the choice of one of the researcher's methods at each join of a stimulus set."""
        clips, method = subject.timing.plan.clips, self.methods[name]
        features = extract_all_features(subject.timing.shots, self.model.extractor, self.cache)
        chosen: tuple[str, ...] = ()
        for at in range(n_joins := len(clips) - 1):
            tail, head = features[at].tail, features[at + 1].head
            join = JoinContext(clips[at], clips[at + 1], tail, head, chosen, n_joins, style)
            chosen += (ask_method(name, method, join)[0],)
        return chosen

    def _references(self, subject: StimulusSet, style: AnyStyle) -> tuple[str, ...]:
        """Return a style's example videos: the researcher's own, or else generated ones."""
        if own := self.references.get(style.name):
            files = {self._name("references", source.digest): source for source in own}
            for name, source in files.items():
                self.others[name] = partial(write_playable, source, cache=self.cache, copy=False)
            return tuple(files)
        random = np.random.default_rng(self.design.seed)
        edits = reference_material(subject, self.sets, self.design, self.cache)
        chosen = (
            choose_transitions("refined", each, style, self.model, self.cache, random)
            for each in edits
        )
        versions = (each.version(names) for each, names in zip(edits, chosen, strict=True))
        return tuple(self._extra(version, "references") for version in versions)

    def _reference_seconds(self) -> dict[str, float]:
        own = (source for sources in self.references.values() for source in sources)
        seconds = {self._name("references", each.digest): float(each.duration) for each in own}
        return seconds | {name: timeline.seconds for name, timeline in self.extras.items()}

    def _extra(self, timeline: Timeline, folder: str = "extras") -> str:
        self.extras[name := self._name(folder, timeline.content)] = timeline
        return name

    def _uses_clip(self, path: Path) -> bool:
        return any(clip.path == path for each in self.extras.values() for clip in each.plan.clips)

    def _name(self, folder: str, *about: object) -> str:
        return f"{folder}/{self._token(*about)}.mp4"

    def _token(self, *about: object) -> str:
        """Return a hash that is stable for a study, and unguessable without its seed and clips."""
        secret = self.design.seed, self.sets[0].timing.content
        return hashlib.sha256(repr((secret, about)).encode()).hexdigest()[:16]


def choose_transitions(
    condition: str,
    stimulus_set: StimulusSet,
    style: AnyStyle | None,
    model: Model,
    cache: Cache,
    random: np.random.Generator,
) -> tuple[str, ...]:
    """Return the name of the transition that a condition uses at each join of a stimulus set."""
    timing, count = stimulus_set.timing, len(stimulus_set.timing.overlaps)
    if condition == "person":
        return stimulus_set.person
    if condition == "cuts":
        return (CUT,) * count
    if condition == "random":  # an earlier starter has no counts, only AutoTransition's ranking
        uses = model.manifest.training.get("uses")
        weights = np.array([uses[name] for name in NAMES]) if uses else POPULARITY
        return tuple(random.choice(NAMES, count, p=weights / weights.sum()).tolist())
    # As in the paper, conditions differ in their transitions, unless a style's reference has cuts.
    settings = Settings(style, cuts=None if isinstance(style, LearnedStyle) else 0)
    settings = Settings(method=condition) if condition == AUTOTRANSITION else settings
    features = extract_all_features(timing.shots, model.extractor, cache)
    plan = timing.plan
    found = recommend_for(plan.clips, timing.shots, features, model, settings, plan.output, cache)
    refined = tuple(join.name for join in found.timeline.plan.transitions)
    return found.decoded if condition == "steered" else refined


def write_attention_check(path: Path, *, wanted: bool) -> None:
    """Write an attention-check video. It starts blank, so that it has to be played."""
    blank = np.full((*_SIZE[::-1], 3), (38, 34, 64), np.uint8)
    card, font = blank.copy(), cv2.FONT_HERSHEY_DUPLEX
    lines = "Attention check:", "choose this video" if wanted else "do NOT choose this one"
    for line, baseline in zip(lines, (150, 230), strict=True):
        left = (_SIZE[0] - cv2.getTextSize(line, font, 1.4, 2)[0][0]) // 2
        cv2.putText(card, line, (left, baseline), font, 1.4, (255, 255, 255), 2, cv2.LINE_AA)
    pictures = [Picture.from_rgb(blank)] * 2 + [Picture.from_rgb(card)] * round(_CHECK_S * _FPS - 2)
    write_pictures(pictures, Encoding(_SIZE, _FPS), path)
