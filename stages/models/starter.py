"""The model that ships in the package. Its folder has its model card."""

from pathlib import Path

STARTER = "starter"
STARTER_FOLDER = Path(__file__).with_name("starter_model")
STARTER_LABEL_SET = "six-moods"
# As an encoder's name: a student with no training yet.
NEW_STUDENT = "new-student"
