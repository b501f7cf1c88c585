"""Routes for logging in and out, and for setting a password from an invitation."""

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
_MAX_ATTEMPTS, _WINDOW_S = 10, 300  # wrong passwords allowed per name and address


class LoginRateLimiter:
    """A limit on login attempts, and on concurrent password hashes to bound memory."""

    def __init__(self) -> None:
        self.hashing = threading.Semaphore(2)
        self._attempts: deque[tuple[float, object]] = deque(maxlen=100_000)
        self._lock = threading.Lock()

    def allow_attempt(self, client: object) -> bool:
        """Record an attempt and return True, or return False if the limit has been reached.

        Attempts are counted before the password is checked, so that concurrent ones all count.
        """
        with self._lock:
            while self._attempts and self._attempts[0][0] < time.monotonic() - _WINDOW_S:
                self._attempts.popleft()
            if allowed := sum(each == client for _, each in self._attempts) < _MAX_ATTEMPTS:
                self._attempts.append((time.monotonic(), client))
            return allowed

    def reset(self, client: object) -> None:
        """Forget a client's attempts, after a successful login."""
        with self._lock:
            for each in [each for each in self._attempts if each[1] == client]:
                self._attempts.remove(each)


@router.get("/login")
def login_page(request: Request, store: CurrentStore) -> Response:
    with store.reading() as db:
        return page(request, "login", name="", fault="", has_lead=people.has_lead(db))


@router.post("/login")
def log_in(
    request: Request, store: CurrentStore, name: Field = "", password: Field = ""
) -> Response:
    login_limiter: LoginRateLimiter = request.app.state.login_limiter
    client = people.folded_name(name)[:100], request.client.host if request.client else ""
    if not login_limiter.allow_attempt(client):
        fault = "Too many wrong passwords. Try again in five minutes."
        return page(request, "login", 429, name=name, fault=fault, has_lead=True)
    with store.reading() as db:
        person = people.person_named(db, name) if name.isprintable() else None
    with login_limiter.hashing:
        if not people.verify_password(person, password) or not person:
            return page(
                request, "login", 401, name=name, fault="Wrong name or password.", has_lead=True
            )
    login_limiter.reset(client)
    return _start_login(request, store, person)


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
    """Accept an invitation: set the password and log in."""
    try:
        with store.reading() as db:
            people.invitee(db, token)
        with request.app.state.login_limiter.hashing:
            password_hash = people.hash_password(password)
        with store.writing() as db:
            person = people.accept_invitation(db, token, name, password_hash)
    except InputError as fault:
        return _invitation(request, store, token, name, str(fault))
    return _start_login(request, store, person)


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


def _start_login(request: Request, store: Store, person: people.Person) -> Response:
    """Set a login cookie, and redirect to the person's home page."""
    with store.writing() as db:
        token = people.issue_token(db, people.LOGIN, person)
    response = redirect(request, f"{LEAD}/" if person.is_lead else "/")
    lifetime = people.LIFETIME_S[people.LOGIN]
    # Origin shows the browser's scheme even behind a proxy.
    secure = request.headers.get("origin", str(request.url)).startswith("https:")
    response.set_cookie(COOKIE, token, lifetime, secure=secure, httponly=True, samesite="lax")
    return response
