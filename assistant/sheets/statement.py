"""A query as DuckDB parses it: what it reads and ranks, and the queries that are made from it."""

import json
from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from assistant.sheets.engine import QueryError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

Node = dict[str, Any]
_GENERATORS = ("range", "generate_series", "unnest")
_RANKING = ("min", "max", "median", "quantile", "quantile_disc", "greatest", "least")
_RANKING_BY_SECOND = ("arg_min", "arg_max", "argmin", "argmax", "min_by", "max_by")
_COMPARING = ("COMPARE_LESSTHAN", "COMPARE_GREATERTHAN", "COMPARE_BETWEEN")
_TO_NUMBER = ("epoch", "date_part", "date_diff", "datediff", "hour", "minute")


class Statement:
    """Raises `QueryError` for anything but one SELECT."""

    def __init__(self, db: "Connection", sql: str) -> None:
        self._db = db
        parsed = json.loads(db.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])
        if parsed.get("error_type") == "parser":
            raise QueryError(parsed["error_message"])
        if parsed["error"] or len(parsed["statements"]) != 1:
            raise QueryError("Only one SELECT is allowed")
        self._root: Node = parsed["statements"][0]["node"]
        self._nodes = list(_walk(self._root))
        self._own_tables = {
            e["key"].lower() for n in self._nodes for e in n.get("cte_map", {}).get("map", ())
        }

    def tables(self, known: Collection[str]) -> list[str]:
        """Those of `known` that it reads. It must read one, and may read nothing else."""
        names = [node["table_name"].lower() for node in self._of("BASE_TABLE")]
        functions = [node["function"].get("function_name") for node in self._of("TABLE_FUNCTION")]
        others = [name for name in names if name not in known and name not in self._own_tables]
        others += [name for name in functions if name not in _GENERATORS]
        if others:
            raise QueryError(f"There is no table {others[0]}")
        if self._of("SHOW_REF") or not any(name in known for name in names):
            raise QueryError("It must select from one of the tables")
        return [name for name in dict.fromkeys(names) if name in known]

    @property
    def columns(self) -> set[str]:
        """Every name that it may use for a column."""
        names = (
            name for n in self._nodes for key in ("column_names", "using_columns") for name in n.get(key, ())
        )
        return {name.lower() for name in names}

    @property
    def reads_unnamed_columns(self) -> bool:
        joins = any(
            node.get("ref_type") == "NATURAL" or node.get("column_name_alias") for node in self._nodes
        )
        return joins or bool(self._of("STAR") or self._of("POSITIONAL_REFERENCE") or self._of("PIVOT"))

    @property
    def is_sorted(self) -> bool:
        return any(modifier["type"] == "ORDER_MODIFIER" for modifier in self._root["modifiers"])

    @property
    def sorted_by(self) -> set[str]:
        """The columns that only put the rows of the result in order."""
        return {name for node in self._nodes if not _is_limited(node) for name in self._first_key(node)}

    @property
    def ranked(self) -> set[str]:
        """The columns whose order decides which values the result has."""
        keys: list[Node] = []
        for node in self._nodes:
            arguments = [argument["expression"] for argument in node.get("arguments", ())]
            if node.get("function_name") in _RANKING:
                keys += arguments
            elif node.get("function_name") in _RANKING_BY_SECOND:
                keys += arguments[1:2]
            elif str(node.get("type")).startswith(_COMPARING):
                keys += [node[side] for side in ("left", "right", "input") if side in node]
            elif node.get("class") == "WINDOW":
                keys += [order["expression"] for order in node["orders"][:1]]
        limited = {name for node in self._nodes if _is_limited(node) for name in self._first_key(node)}
        return limited | {name for key in keys for name in self._named(key)}

    @property
    def coerced(self) -> set[str]:
        """The columns under a TRY_CAST, which drops the cells that it cannot read."""
        casts = (node for node in self._nodes if node.get("try_cast") or node.get("type") == "OPERATOR_TRY")
        return {name for cast in casts for node in _walk(cast) for name in self._named(node)}

    def selecting(self, expressions: str) -> str | None:
        """A query for these over the rows that meet its WHERE. None unless it has one, on one table alone."""
        table = self._root.get("from_table", {})
        if table.get("type") != "BASE_TABLE" or table["table_name"].lower() in self._own_tables:
            return None
        if not self._root["where_clause"] or self._root["sample"] or table["sample"]:
            return None
        kept = {key: self._root[key] for key in ("from_table", "where_clause", "cte_map")}
        return self._sql(Statement(self._db, f"SELECT {expressions}")._root | kept)

    def summing(self, intervals: Collection[str]) -> str:
        """The query with each sum of these columns taken in seconds, as DuckDB cannot sum intervals."""
        root = deepcopy(self._root)
        for node in [node for node in _walk(root) if node.get("function_name") == "sum"]:
            inside = list(_walk(node["arguments"]))
            is_number = any(part.get("function_name") in _TO_NUMBER for part in inside)
            if not is_number and any(name in intervals for part in inside for name in self._named(part)):
                [argument] = node["arguments"]
                argument["expression"] = self._call("epoch", argument["expression"])
                wrapped = self._call("to_seconds", node | {"alias": ""}) | {"alias": node["alias"]}
                node.clear()
                node.update(wrapped)
        return self._sql(root)

    def _call(self, function: str, argument: Node) -> Node:
        [call] = Statement(self._db, f"SELECT {function}(0)")._root["select_list"]
        call["arguments"][0]["expression"] = argument
        return dict(call)

    def _sql(self, root: Node) -> str:
        parsed = json.dumps({"error": False, "statements": [{"node": root}]})
        return str(self._db.execute("SELECT json_deserialize_sql(?)", [parsed]).fetchall()[0][0])

    def _of(self, kind: str) -> list[Node]:
        return [node for node in self._nodes if node.get("type") == kind]

    def _first_key(self, query: Node) -> set[str]:
        for modifier in query.get("modifiers", ()):
            if modifier["type"] == "ORDER_MODIFIER":
                key, selected = modifier["orders"][0]["expression"], query.get("select_list", [])
                place = key.get("literal", {}).get("text", "")
                return self._named(
                    selected[int(place) - 1] if place.isdecimal() and selected[int(place) - 1 :] else key
                )
        return set()

    def _named(self, expression: Node) -> set[str]:
        """The column that the expression is, through any alias. Empty for one that computes something."""
        if expression.get("type") != "COLUMN_REF":
            return set()
        name = expression["column_names"][-1].lower()
        meant = [node for node in self._nodes if "class" in node and node.get("alias", "").lower() == name]
        return (
            {node["column_names"][-1].lower() for node in meant if "column_names" in node}
            if meant
            else {name}
        )


def _is_limited(query: Node) -> bool:
    return any(modifier["type"] == "LIMIT_MODIFIER" for modifier in query.get("modifiers", ()))


def _walk(value: Any) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _walk(child)
