"""Custom parsers that every config can name: functions from a file's path to a pandas DataFrame.

A config's own parsers belong in a `parsers/` folder beside it, where an upgrade does not touch them.
Return text wherever you can, and leave typing to the var_map, which reports what it cannot read.
"""

import xml.etree.ElementTree as ElementTree

import pandas as pd


def xml_records(file_path: str) -> pd.DataFrame:
    """One record for each child of the root element; its attributes and children are the columns."""
    records = ElementTree.parse(file_path).getroot()
    return pd.DataFrame([record.attrib | {field.tag: field.text for field in record} for record in records])
