"""What the tabs share, and the one way in which a handler is wired."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from annotate.access import identify
from annotate.lead.jobs import Jobs
from core.errors import Error
from db.store import Store


@dataclass(frozen=True)
class Console:
    store: Store
    blocks: gr.Blocks
    jobs: Jobs
    scratch: Path  # for uploads and downloads; it goes when the server stops

    def on(
        self,
        events: Sequence[Any],
        handler: Callable[..., Any],
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        *,
        js: str | None = None,
    ) -> Any:
        """The handler is given the lead and then the inputs. A refusal is shown as a message."""

        def checked(request: gr.Request, *values: Any) -> Any:
            lead = identify(self.store, dict(request.cookies))
            try:
                if not lead or not lead.is_lead:
                    raise Error("Only a lead may do this.")
                return handler(lead, *values)
            except Error as error:
                text = escape(str(error)).replace(f"{self.scratch}/", "").replace("\n", "<br>")
                raise gr.Error(text, duration=20, title="Not done", print_exception=False) from None

        options: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
        return gr.on(events, checked, inputs, outputs, js=js, concurrency_limit=4, **options)


def tell(message: str) -> None:
    gr.Info(escape(message), duration=5, title="Done")
