"""Whether normalizing first helps the NER tagger on noisy English."""

from dataclasses import asdict

from ...corpus import Sentence
from ...lexnorm.normalizer import Normalizer
from ...settings import Settings
from ..cache import Task
from ..runs import Job
from ..study import Study
from ..tiny import real_encoder
from .data import NormData
from .tasks import PLUS_CODE, TAGGER_CODE, Result


class Normalized(Task[Result]):
    """The NER splits after the default normalizer. Tags belong to words, so none is split or merged."""

    def __init__(self, study: Study, english: NormData, settings: Settings) -> None:
        identity = study.data.digest, english.digest, asdict(settings)
        super().__init__("normalization, of the English NER data", identity, f"{PLUS_CODE} {TAGGER_CODE}")
        self.splits, self.english, self.settings = study.data.scored, english, settings

    def work(self) -> tuple[str, float]:
        return self.settings.encoder, 12 * self.english.tokens

    def compute(self) -> Result:
        data, settings = self.english, asdict(real_encoder(self.settings))
        del settings["method"], settings["head"]
        normalizer = Normalizer.train(
            data.train + data.dev, lang="en", clean_text=data.clean_lines(), **settings
        )
        return {
            name: [
                [form if len(form.split()) == 1 else word for word, form in zip(sentence.words, forms)]
                for sentence, forms in zip(sentences, normalizer.stream(s.words for s in sentences))
            ]
            for name, sentences in self.splits.items()
        }


class Downstream(Job):
    """Base with Softmax, which tags each split both as it is and normalized."""

    def __init__(self, study: Study, normalized: Normalized) -> None:
        plain = study.job("base", "softmax")
        super().__init__(
            study.data, plain.settings, variant="after normalization", trunk=study.trunk, before=normalized
        )
        self.normalized = normalized

    def splits(self) -> dict[str, list[Sentence]]:
        done = self.normalized.result() if self.normalized.path.exists() else {}
        return self.data.scored | {
            f"{name}, normalized": [*map(Sentence, some)] for name, some in done.items()
        }
