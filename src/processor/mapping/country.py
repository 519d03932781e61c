"""The config's `country`: its code and, where no finer location is mapped, its coordinates."""

import re
from contextlib import suppress

import polars as pl

from processor.config.document import Text
from processor.core.errors import ConfigError
from processor.core.tables import Schema
from processor.values.coding import code_texts

_FINER = re.compile(
    r"(\w+_)?(latitude|longitude|lat|lon|lng|city|county|province|district|address|zip|zip_code|postal_code|admin\d)"
    r"|location|state|region"
)


def country_columns(country: Text | None, schema: Schema) -> dict[str, str | float]:
    if country is None:
        return {}
    code = code_texts(pl.Series([str(country)]), "country", (), "").values[0]
    if code is None or len(code) != 2:
        raise ConfigError(f'{country.where}: "{country}" is no country. Write its ISO 3166 code, such as US or CA.')
    if any(_FINER.fullmatch(name) for name in schema):
        return {"country": code}
    import countryinfo

    with suppress(countryinfo.CountryNotFoundError, ValueError, TypeError):
        latitude, longitude = countryinfo.CountryInfo(code).latlng() or []
        return {"country": code, "latitude": float(latitude), "longitude": float(longitude)}
    raise ConfigError(
        f"{country.where}: no coordinates are known for {code}. Map latitude and longitude with var_map formulas."
    )
