"""Videos, people, votes and rulings."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

# The five of V-Trans4Style, in model-written words.
STYLES = {
    "vlog": "Someone shares a piece of their own life: a day, a trip, a story. The person is the "
    "subject, and the viewer tags along.",
    "influencer": "A person shows off a look or a lifestyle: outfits, selfies, photo shoots. It is "
    "posed to be admired, where a vlog tells what happened.",
    "nature": "Places are the subject: landscapes, animals, or streets and skylines. Any people "
    "are incidental.",
    "photos": "Still pictures one after another: an occasion, memories, food, a product, a "
    "teaser. Choose it for any slideshow, whatever the pictures show.",
    "anime": "Scenes or fragments of anime, cut together.",
}


def upgrade() -> None:
    op.create_table(
        "annotators",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text(), nullable=False),
        sa.Column("is_lead", sa.Boolean(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=True),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.Column("qualified", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_annotators")),
        sa.UniqueConstraint("folded", name=op.f("uq_annotators_folded")),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("folder", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_models")),
    )
    op.create_table(
        "settings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("votes_wanted", sa.Integer(), nullable=False),
        sa.Column("gold_every", sa.Integer(), nullable=False),
        sa.Column("pass_percent", sa.Integer(), nullable=False),
        sa.Column("doubt_first", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_settings")),
    )
    op.create_table(
        "styles",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_styles")),
        sa.UniqueConstraint("name", name=op.f("uq_styles_name")),
    )
    op.create_table(
        "tokens",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("annotator_id", sa.Integer(), nullable=True),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["annotator_id"], ["annotators.id"], name=op.f("fk_tokens_annotator_id")
        ),
        sa.PrimaryKeyConstraint("sha256", name=op.f("pk_tokens")),
    )
    op.create_table(
        "videos",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("duration_s", sa.Double(), nullable=False),
        sa.Column("side", sa.Text(), nullable=True),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("doubt", sa.Double(), nullable=False),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.Column("style_id", sa.Integer(), nullable=True),
        sa.Column("n_votes", sa.Integer(), nullable=False),
        sa.Column("taken", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["style_id"], ["styles.id"], name=op.f("fk_videos_style_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_videos")),
        sa.UniqueConstraint("digest", name=op.f("uq_videos_digest")),
    )
    op.create_index(op.f("ix_videos_n_votes"), "videos", ["n_votes"])
    op.create_index(op.f("ix_videos_purpose"), "videos", ["purpose"])
    op.create_index(op.f("ix_videos_standing"), "videos", ["standing"])
    op.create_index(op.f("ix_videos_taken_digest"), "videos", ["taken", "digest"])
    op.create_index(op.f("ix_videos_taken_doubt_digest"), "videos", ["taken", "doubt", "digest"])
    op.create_table(
        "assignments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("video_id", sa.Integer(), nullable=False),
        sa.Column("annotator_id", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["annotator_id"], ["annotators.id"], name=op.f("fk_assignments_annotator_id")
        ),
        sa.ForeignKeyConstraint(["video_id"], ["videos.id"], name=op.f("fk_assignments_video_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_assignments")),
    )
    op.create_index(
        op.f("ix_assignments_state_annotator_id"), "assignments", ["state", "annotator_id"]
    )
    op.create_index(
        op.f("ix_assignments_video_id_annotator_id"),
        "assignments",
        ["video_id", "annotator_id"],
        unique=True,
    )
    op.create_table(
        "names",
        sa.Column("video_id", sa.Integer(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["video_id"], ["videos.id"], name=op.f("fk_names_video_id")),
        sa.PrimaryKeyConstraint("video_id", "origin", name=op.f("pk_names")),
    )
    op.create_index(op.f("ix_names_origin"), "names", ["origin"])
    op.create_table(
        "rulings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("video_id", sa.Integer(), nullable=False),
        sa.Column("annotator_id", sa.Integer(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("style_id", sa.Integer(), nullable=True),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("current", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["annotator_id"], ["annotators.id"], name=op.f("fk_rulings_annotator_id")
        ),
        sa.ForeignKeyConstraint(["style_id"], ["styles.id"], name=op.f("fk_rulings_style_id")),
        sa.ForeignKeyConstraint(["video_id"], ["videos.id"], name=op.f("fk_rulings_video_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rulings")),
    )
    op.create_index(op.f("ix_rulings_video_id"), "rulings", ["video_id"])
    op.create_index(
        "one_ruling",
        "rulings",
        ["video_id"],
        unique=True,
        sqlite_where=sa.text("current"),
        postgresql_where=sa.text("current"),
    )
    op.create_table(
        "transitions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("video_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["video_id"], ["videos.id"], name=op.f("fk_transitions_video_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_transitions")),
    )
    op.create_index(op.f("ix_transitions_video_id"), "transitions", ["video_id"])
    op.create_table(
        "votes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("video_id", sa.Integer(), nullable=False),
        sa.Column("annotator_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("style_id", sa.Integer(), nullable=True),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("current", sa.Boolean(), nullable=False),
        sa.Column("heard", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["annotator_id"], ["annotators.id"], name=op.f("fk_votes_annotator_id")
        ),
        sa.ForeignKeyConstraint(["style_id"], ["styles.id"], name=op.f("fk_votes_style_id")),
        sa.ForeignKeyConstraint(["video_id"], ["videos.id"], name=op.f("fk_votes_video_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_votes")),
        sa.UniqueConstraint("key", name=op.f("uq_votes_key")),
    )
    op.create_index(
        op.f("ix_votes_annotator_id_current_id_kind"),
        "votes",
        ["annotator_id", "current", "id", "kind"],
    )
    op.create_index(op.f("ix_votes_video_id"), "votes", ["video_id"])
    op.create_index(
        "one_vote",
        "votes",
        ["video_id", "annotator_id"],
        unique=True,
        sqlite_where=sa.text("current"),
        postgresql_where=sa.text("current"),
    )
    op.create_table(
        "corrections",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("transition_id", sa.Integer(), nullable=False),
        sa.Column("annotator_id", sa.Integer(), nullable=False),
        sa.Column("before", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("after", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["annotator_id"], ["annotators.id"], name=op.f("fk_corrections_annotator_id")
        ),
        sa.ForeignKeyConstraint(
            ["transition_id"], ["transitions.id"], name=op.f("fk_corrections_transition_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_corrections")),
        sa.UniqueConstraint("key", name=op.f("uq_corrections_key")),
    )
    op.execute(
        "INSERT INTO settings (revision, votes_wanted, gold_every, pass_percent, doubt_first) "
        "VALUES (0, 3, 10, 70, FALSE)"
    )
    add = sa.text("INSERT INTO styles (name, definition) VALUES (:name, :definition)")
    for name, definition in STYLES.items():
        op.execute(add.bindparams(name=name, definition=definition))
