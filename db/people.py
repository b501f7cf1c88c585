"""Accounts of annotators and leads: passwords, login tokens and invitations."""

import hashlib
import secrets
import time
from typing import NamedTuple

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, Select, delete, insert, select, update

from core.common.errors import InputError, unknown
from core.common.names import normalise_name
from db.consensus import update_consensus
from db.schema import annotators, assignments, corrections, tokens, votes
from db.videos import replay_corrections

LOGIN, INVITATION = "login", "invitation"
LIFETIME_S = {LOGIN: 30 * 86400, INVITATION: 7 * 86400}
MIN_PASSWORD, MAX_PASSWORD = 10, 500
_MAX_NAME = 80
_HASHER = PasswordHasher()


class Person(NamedTuple):
    """An annotator's or a lead's account, as a row of `annotators`."""

    id: int
    name: str
    is_lead: bool
    password_hash: str | None
    retired: bool
    counted: bool
    qualified: bool


def _people() -> Select[*tuple[object, ...]]:
    return select(*annotators.c[Person._fields])


def list_people(db: Connection) -> list[Person]:
    return list(map(Person._make, db.execute(_people().order_by(annotators.c.folded))))


def person_named(db: Connection, name: str) -> Person | None:
    """Return the person with this name, ignoring case and spacing, or None."""
    row = db.execute(_people().where(annotators.c.folded == folded_name(name))).first()
    return Person._make(row) if row else None


def find_person(db: Connection, name: str) -> Person:
    """Return the person with this name, or raise InputError that suggests the closest."""
    if person := person_named(db, name):
        return person
    raise InputError(unknown("annotator", name, [each.name for each in list_people(db)]))


def folded_name(name: str) -> str:
    """Normalise a person's name for comparison."""
    return normalise_name(" ".join(name.split()))


def add_person(db: Connection, name: str, *, is_lead: bool = False) -> Person:
    """Add an account. It cannot log in until an invitation has been accepted."""
    name = " ".join(name.split())
    if not 0 < len(name) <= _MAX_NAME or not name.isprintable():
        raise InputError(f"an annotator's name is 1 to {_MAX_NAME} printable characters")
    if person_named(db, name):
        raise InputError(f"there is already an annotator called {name}")
    db.execute(insert(annotators).values(name=name, folded=folded_name(name), is_lead=is_lead))
    return find_person(db, name)


def has_lead(db: Connection) -> bool:
    """Return whether any lead can log in."""
    return any(p.is_lead and p.password_hash and not p.retired for p in list_people(db))


def change_person(db: Connection, person: Person, **values: bool) -> None:
    """Set `is_lead`, `retired`, `counted` or `qualified`, and update what depends on them.

    Raises InputError if no lead would be left.
    """
    had_lead = has_lead(db)
    db.execute(update(annotators).where(annotators.c.id == person.id).values(values))
    if had_lead and not has_lead(db):
        raise InputError(f"{person.name} is the only lead; make another first")
    if values.get("retired"):
        db.execute(delete(tokens).where(tokens.c.annotator_id == person.id))
        release_assignments(db, person)
    if values.get("counted", person.counted) != person.counted:
        update_consensus(
            db, db.scalars(select(votes.c.video_id).where(votes.c.annotator_id == person.id))
        )
        theirs = select(corrections.c.transition_id).filter_by(annotator_id=person.id)
        replay_corrections(db, db.scalars(theirs))


def release_assignments(db: Connection, person: Person) -> None:
    """Release a person's open assignments, so that others can take those videos."""
    theirs = (assignments.c.state == "open") & (assignments.c.annotator_id == person.id)
    lapse = update(assignments).where(theirs).values(state="lapsed")
    update_consensus(db, db.scalars(lapse.returning(assignments.c.video_id)))


def hash_password(password: str) -> str:
    """Check a password's length and hash it. This is slow, so call it outside a transaction."""
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"a password needs {MIN_PASSWORD} to {MAX_PASSWORD} characters")
    return _HASHER.hash(password)


def verify_password(person: Person | None, password: str) -> bool:
    """Return whether the password is correct.

    It takes as long for an unknown name, so that names cannot be discovered by timing.
    """
    if not person or not person.password_hash or person.retired:
        _HASHER.hash(password)
        return False
    try:
        return _HASHER.verify(person.password_hash, password)
    except VerificationError:
        return False


def issue_token(db: Connection, purpose: str, person: Person | None) -> str:
    """Return a new token, and store only its hash. An invitation cancels earlier ones."""
    token, now, owner = secrets.token_urlsafe(32), time.time(), person.id if person else None
    if person and person.retired:
        raise InputError(f"{person.name} is retired")
    db.execute(delete(tokens).where(tokens.c.expires < now))
    if purpose == INVITATION:
        db.execute(delete(tokens).filter_by(purpose=purpose, annotator_id=owner))
    row = {"purpose": purpose, "annotator_id": owner, "expires": now + LIFETIME_S[purpose]}
    db.execute(insert(tokens).values(sha256=_digest(token), **row))
    return token


def logged_in(db: Connection, token: str) -> Person | None:
    """Return the owner of a valid login token, or None."""
    query = _people().where(annotators.c.id.in_(_owner(token, LOGIN)), ~annotators.c.retired)
    row = db.execute(query).first()
    return Person._make(row) if row else None


def log_out(db: Connection, token: str) -> None:
    """Delete a login token and release its owner's assignments."""
    if person := logged_in(db, token):
        release_assignments(db, person)
    db.execute(delete(tokens).where(tokens.c.sha256 == _digest(token)))


def invitee(db: Connection, token: str) -> Person | None:
    """Return the person whom an invitation is for, or None for the first lead's invitation.

    Raises InputError if it has been used or has expired.
    """
    owners = db.scalars(_owner(token, INVITATION)).all()
    if not owners or (owners[0] is None and has_lead(db)):
        raise InputError("this link has been used or has expired; ask the lead for a new one")
    return next((person for person in list_people(db) if person.id == owners[0]), None)


def accept_invitation(db: Connection, token: str, name: str, password_hash: str) -> Person:
    """Set the password, and revoke the invitation and any earlier login."""
    if not (person := invitee(db, token)):
        person = person_named(db, name) or add_person(db, name)
        change_person(db, person, is_lead=True, retired=False)
    row = annotators.c.id == person.id
    db.execute(update(annotators).where(row).values(password_hash=password_hash))
    spent = (tokens.c.sha256 == _digest(token)) | (tokens.c.annotator_id == person.id)
    db.execute(delete(tokens).where(spent))
    return find_person(db, person.name)


def _owner(token: str, purpose: str) -> Select[int]:
    return select(tokens.c.annotator_id).where(
        tokens.c.sha256 == _digest(token),
        tokens.c.purpose == purpose,
        tokens.c.expires > time.time(),
    )


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
