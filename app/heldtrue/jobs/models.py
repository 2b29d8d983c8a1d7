"""Load the models in the background, and say what is missing meanwhile."""

import logging
import threading

from heldtrue.inference.embedder import load_embedder
from heldtrue.inference.models import ModelUnavailable
from heldtrue.inference.nli import Nli, load_nli
from heldtrue.search.index import Index
from heldtrue.search.likeness import scales_for

log = logging.getLogger(__name__)

_SECONDS_BEFORE_A_WORD = 2


class Models:
    def __init__(self, index: Index, nli_model: str | None) -> None:
        """With no `nli_model`, this process checks no conflicts."""
        self._index, self._nli_model = index, nli_model
        self.nli: Nli | None = None
        self.nli_failure = ""

    @property
    def awaits_embedder(self) -> bool:
        return not (self._index.embedder or self._index.embedder_failure)

    @property
    def awaits_nli(self) -> bool:
        return bool(self._nli_model) and not (self.nli or self.nli_failure)

    @property
    def awaits_any(self) -> bool:
        return self.awaits_embedder or self.awaits_nli

    def load_next(self, stop: threading.Event) -> bool:
        """Says whether there was one to load."""
        if not self.awaits_any:
            return False
        name = self._index.model if self.awaits_embedder else self._nli_model or ""
        message = "Fetching and converting %s. This happens once; keyword search works meanwhile."
        notice = threading.Timer(_SECONDS_BEFORE_A_WORD, log.info, (message, name))
        notice.start()
        try:
            if self.awaits_embedder:
                embedder = load_embedder(name, stop)
                scales_for(embedder, "")  # or the first turn would wait for them
                self._index.embedder = embedder
            else:
                self.nli = load_nli(name, stop)
        except ModelUnavailable as error:
            if not stop.is_set():
                log.warning("A model cannot be loaded: %s", error)
            if self.awaits_embedder:
                self._index.embedder_failure = str(error)
            else:
                self.nli_failure = str(error)
        finally:
            notice.cancel()
        return True

    def lose_nli(self, error: ModelUnavailable) -> None:
        self.nli, self.nli_failure = None, str(error)

    def retry(self) -> None:
        self._index.embedder_failure = self.nli_failure = ""

    def rest(self) -> None:
        """The models' processes are large and seldom needed, so their memory is given back."""
        self._index.rest()
        if self.nli:
            self.nli.close()
