from pathlib import Path

import pytest
import yaml

from headwater.analysis.scripts.analyzer import analyze_script
from headwater.model.lineage.sql import Script
from tests.analysis.scoring import catalog_of

CATALOG = catalog_of(
    {
        "tree": {"id": "int", "plot_id": "int", "kg": "int"},
        "plot": {"id": "int", "is_open": "boolean"},
        "shop.Orders": {"Total": "int"},
    }
)
CASES = {
    name: case
    for path in sorted((Path(__file__).parent / "cases").glob("*.yaml"))
    for name, case in yaml.safe_load(path.read_text()).items()
}


def edges(report):
    for derivation in report.derivations:
        target = derivation.target.name
        for flow in derivation.columns:
            into = f"{target}.{flow.target_column}" if flow.target_column else target
            yield f"{flow.source.name}.{flow.source_column} > {into} {' '.join(sorted(flow.flows))}"
        for source in set(derivation.inputs) - {flow.source for flow in derivation.columns}:
            yield f"{source.name} > {target}"


def references(report):
    held = [
        (derivation.target, named) for derivation in report.derivations for named in derivation.references
    ]
    for holder, named in (*held, *((reference.holder, reference.named) for reference in report.references)):
        yield f"{'.'.join(filter(None, (named.dataset.name, named.column)))} > {holder.name}"


@pytest.mark.parametrize("saved_on_windows", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_a_script_gives_exactly_its_edges(name, saved_on_windows):
    case = CASES[name]
    sql = "\ufeff" + case["sql"].replace("\n", "\r\n") if saved_on_windows else case["sql"]
    analysis = analyze_script(Script("case.sql", sql, case.get("dialect")), CATALOG)
    report = analysis.report
    messages = [problem.message for problem in analysis.problems]
    assert len(messages) == len(case.get("problems", [])), messages
    assert all(part in message for part, message in zip(case.get("problems", []), messages, strict=True))
    assert sorted(edges(report)) == sorted(case.get("edges", []))
    if "references" in case:
        assert sorted(set(references(report))) == sorted(case["references"])
    assert [name.name for name in report.drops] == case.get("drops", [])
    assert [[old.name, new.name] for old, new in report.renames] == case.get("renames", [])
