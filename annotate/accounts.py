"""Logging in and out, and choosing a password."""

import threading
import time
from collections import deque
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from annotate.access import COOKIE, LEAD, CurrentStore
from annotate.pages import page, redirect
from core.common.errors import InputError
from db import people
from db.store import Store

router = APIRouter()
Field = Annotated[str, Form()]
_TRIES, _WINDOW_S = 10, 300  # wrong passwords for one name from one address


class LoginRateLimiter:
    """Slows down guessing, and bounds the memory that hashing takes."""

    def __init__(self) -> None:
        self.hashing = threading.Semaphore(2)
        self._tries: deque[tuple[float, object]] = deque(maxlen=100_000)
        self._lock = threading.Lock()

    def admits(self, who: object) -> bool:
        """Counts a try. `forgive` takes it back, so that tries made at once all count."""
        with self._lock:
            while self._tries and self._tries[0][0] < time.monotonic() - _WINDOW_S:
                self._tries.popleft()
            if admitted := sum(each == who for _, each in self._tries) < _TRIES:
                self._tries.append((time.monotonic(), who))
            return admitted

    def forgive(self, who: object) -> None:
        with self._lock:
            for each in [each for each in self._tries if each[1] == who]:
                self._tries.remove(each)


@router.get("/login")
def login_page(request: Request, store: CurrentStore) -> Response:
    with store.reading() as db:
        return page(request, "login", name="", fault="", has_lead=people.has_lead(db))


@router.post("/login")
def log_in(
    request: Request, store: CurrentStore, name: Field = "", password: Field = ""
) -> Response:
    door: LoginRateLimiter = request.app.state.door
    who = people.folded_name(name)[:100], request.client.host if request.client else ""
    if not door.admits(who):
        fault = "Too many wrong passwords. Try again in five minutes."
        return page(request, "login", 429, name=name, fault=fault, has_lead=True)
    with store.reading() as db:
        person = people.person_named(db, name) if name.isprintable() else None
    with door.hashing:
        if not people.verify_password(person, password) or not person:
            return page(
                request, "login", 401, name=name, fault="Wrong name or password.", has_lead=True
            )
    door.forgive(who)
    return _enter(request, store, person)


@router.post("/logout")
def log_out(request: Request, store: CurrentStore) -> Response:
    with store.writing() as db:
        people.log_out(db, request.cookies[COOKIE])
    response = redirect(request, "/login")
    response.delete_cookie(COOKIE)
    return response


@router.get("/join/{token}")
def invitation_page(request: Request, store: CurrentStore, token: str) -> Response:
    return _invitation(request, store, token)


@router.post("/join/{token}")
def join(
    request: Request, store: CurrentStore, token: str, name: Field = "", password: Field = ""
) -> Response:
    try:
        with store.reading() as db:
            people.invitee(db, token)
        with request.app.state.door.hashing:
            password_hash = people.hash_password(password)
        with store.writing() as db:
            person = people.accept_invitation(db, token, name, password_hash)
    except InputError as fault:
        return _invitation(request, store, token, name, str(fault))
    return _enter(request, store, person)


def _invitation(
    request: Request, store: Store, token: str, name: str = "", fault: str = ""
) -> Response:
    try:
        with store.reading() as db:
            person = people.invitee(db, token)
    except InputError as error:
        return page(request, "notice", 404, title="This link does not work", text=str(error))
    values = {"person": person, "name": name, "fault": fault, "least": people.MIN_PASSWORD}
    return page(request, "join", 422 if fault else 200, **values)


def _enter(request: Request, store: Store, person: people.Person) -> Response:
    with store.writing() as db:
        token = people.issue_token(db, people.LOGIN, person)
    response = redirect(request, f"{LEAD}/" if person.is_lead else "/")
    lifetime = people.LIFETIME_S[people.LOGIN]
    secure = request.headers.get("origin", str(request.url)).startswith("https:")  # past a proxy
    response.set_cookie(COOKIE, token, lifetime, secure=secure, httponly=True, samesite="lax")
    return response
