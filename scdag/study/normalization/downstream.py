"""Whether normalizing first helps the NER tagger on noisy English."""

from ...corpus import Sentence
from ...lexnorm.normalizer import Normalizer
from ...settings import MINILM
from ..cache import Task
from ..runs import Job
from ..study import Study
from .data import NormData
from .tasks import PLUS_CODE, Result


class Normalized(Task[Result]):
    """The NER splits after `plus` without a tagger. Tags belong to words, so none is split or merged."""

    def __init__(self, study: Study, english: NormData) -> None:
        identity = study.data.digest, english.digest
        super().__init__("normalization, of the English NER data", identity, PLUS_CODE)
        self.splits, self.english = study.data.scored, english

    def work(self) -> tuple[str, float]:
        return MINILM, 5 * self.english.tokens

    def compute(self) -> Result:
        posts, clean = self.english.train + self.english.dev, self.english.clean_lines()
        normalizer = Normalizer.train(posts, lang="en", clean_text=clean, tagger=False)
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
