"""A file for each kind of dump. To add one, subclass `Table` and list it here."""

from manyways_service.dumps.formats.scored import Scored
from manyways_service.dumps.formats.table import Table
from manyways_service.dumps.formats.trl import Trl
from manyways_service.dumps.formats.verl import Verl

FORMATS = (Scored, Trl, Verl, Table)
"""The first that matches a row reads it."""
