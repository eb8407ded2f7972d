"""Table functions that apply a trained model, or search by similarity. A model counts as a dataset."""

from sqlglot import exp

from headwater.analysis.binding.constructs.arguments import Call, given_table, named_table
from headwater.analysis.binding.constructs.table_readers import listed_columns
from headwater.analysis.binding.expressions import reads
from headwater.analysis.binding.scopes import Scope
from headwater.analysis.binding.values import Ref, Relation, Value, all_of, passed
from headwater.analysis.grammar.base import IS_MODEL
from headwater.model.lineage.reports import Flow

# Functions that give each row of their input back, with more columns.
_KEEP_INPUT = (
    *(
        "predict",
        "explain_predict",
        "generate",
        "translate",
        "understand_text",
        "annotate_image",
        "transcribe",
    ),
    *("process_document", "detect_anomalies", "reconstruction_loss", "recommend", "features_at_time"),
    *("entity_features_at_time", "external_object_transform"),
)
_ADDED = {
    "generate_text": ("result", "llm_result", "rai_result", "grounding_result", "status"),
    "generate_embedding": ("result", "statistics", "status"),
    "translate": ("result", "status"),
    "understand_text": ("result", "status"),
    "annotate_image": ("result", "status"),
}


def model_output(call: Call, scope: Scope) -> Relation:
    """BigQuery's `ML.*` and `AI.*`, Snowflake's `model!method` and Databricks's `ai_forecast`.

    Which columns a model makes depends on its kind. Each may come from any input, and from all that trained it.
    """
    models = [named_table(call.node.this, scope)] if isinstance(call.node, exp.ModelAttribute) else []
    inputs: list[Relation] = []
    refs: set[Ref] = set()
    for argument in call.arguments:
        if table := given_table(argument, scope):
            (models if argument.meta_get(IS_MODEL) else inputs).append(table)
        else:
            refs |= reads([argument], Flow.TRANSFORMATION, scope)
    keeps = call.name.startswith(_KEEP_INPUT) and not isinstance(call.node, exp.ModelAttribute)
    for table in inputs:
        refs |= all_of(table.columns, Flow.TRANSFORMATION if keeps else Flow.AGGREGATION)
    for model in models:
        refs.update(ref for column in model.columns for ref in passed(Flow.AGGREGATION, column.refs))
    made = Value(None, frozenset(refs))
    added = _ADDED.get(call.name, ()) if call.qualifier == ("ml",) else ()
    kept = inputs[0].columns if inputs and keeps else ()
    rows = frozenset(ref for table in (*models, *inputs) for ref in table.rows)
    return Relation((*kept, *(made.pick(f"ml_{call.name}_{name}") for name in added), made), rows)


def vector_search(call: Call, scope: Scope) -> Relation:
    """BigQuery's VECTOR_SEARCH, which pairs the rows of two tables, and Databricks's, which reads an index."""
    if scope.binder.rules.among("spark"):
        index = named_table(call.argument(0, "index"), scope)
        sought = reads(call.arguments, Flow.FILTER, scope)
        return Relation((*index.columns, Value("search_score", sought)), index.rows | sought)
    base = named_table(call.argument(0), scope)
    keys = listed_columns(call.argument(1, "column_to_search"), base, scope)
    sides = {"base": base}
    sought_in = call.argument(2, "query_value") or exp.Null()
    if query := given_table(sought_in, scope):
        sides = {"query": query, "base": base}
        column = call.argument(3, "query_column_to_search") or call.argument(1, "column_to_search")
        keys += listed_columns(column, query, scope)
    else:
        keys.append(Value("", reads([sought_in], Flow.IDENTITY, scope)))
    rows = all_of(keys, Flow.JOIN).union(*(side.rows for side in sides.values()))
    structs = (
        Value(name, all_of(side.columns, Flow.TRANSFORMATION), fields=side.columns)
        for name, side in sides.items()
    )
    return Relation((*structs, Value("distance", all_of(keys, Flow.TRANSFORMATION))), rows)
