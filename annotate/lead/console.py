"""The state that the console's tabs share, and the wiring of their event handlers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from annotate.access import authenticate
from annotate.lead.jobs import Jobs
from core.common.errors import Error, InputError
from db.people import Person
from db.store import Store

_ONLY_PATHS = "(files, _, ...rest) => [null, [files ?? []].flat().map(({ path }) => path), ...rest]"


@dataclass(frozen=True)
class Console:
    """The shared state of the lead's console. Register every handler through `on`."""

    store: Store
    blocks: gr.Blocks
    jobs: Jobs
    scratch: Path  # for uploads; deleted when the server stops

    def on(
        self,
        events: Sequence[Any],
        handler: Callable[..., Any],
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        *,
        js: str | None = None,
    ) -> Any:
        """Register a handler that only a lead may call. An `Error` is shown as a message.

        The handler receives the lead and then the inputs, as the page sent them. Gradio's
        preprocessing is skipped because it checks inputs against its own record of the page, which
        a restart loses and two quick clicks can confuse.
        """

        def checked(request: gr.Request, *values: Any) -> Any:
            lead = authenticate(self.store, dict(request.cookies))
            try:
                if not lead or not lead.is_lead:
                    raise Error("Only a lead may do this.")
                return handler(lead, *values)
            except Error as error:
                text = escape(str(error)).replace("\n", "<br>")
                raise gr.Error(text, duration=20, title="Not done", print_exception=False) from None

        options: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
        return gr.on(
            events,
            checked,
            inputs,
            outputs,
            js=js,
            preprocess=False,
            concurrency_limit=4,
            **options,
        )

    def on_files(
        self,
        button: gr.Button,
        handler: Callable[..., Any],
        inputs: Sequence[Any],
        outputs: Sequence[Any],
    ) -> None:
        """Register a click handler, as `on` does, whose first input is a File.

        The handler receives a list of paths. The page sends only those, since Gradio would silently
        reject files uploaded to an earlier run of the server.
        """

        def with_files(lead: Person, _: None, paths: list[str], *values: Any) -> Any:
            if not paths:
                raise InputError("choose a file first")
            return handler(lead, list(dict.fromkeys(map(self._upload, paths))), *values)

        sent = [inputs[0], gr.JSON(visible=False), *inputs[1:]]
        self.on([button.click], with_files, sent, outputs, js=_ONLY_PATHS)

    def _upload(self, sent: str) -> Path:
        path = Path(sent).resolve()
        if not (path.is_relative_to(self.scratch.resolve()) and path.is_file()):
            raise InputError(
                f"{path.name} is no longer on the server; remove it, and upload it again"
            )
        return path


def notify(message: str) -> None:
    """Show a success message."""
    gr.Info(escape(message), duration=5, title="Done")
