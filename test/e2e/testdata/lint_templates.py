"""Runs cfn-lint on the named templates, and fails on any error or warning."""

import sys
from pathlib import Path

from cfnlint.api import lint

# CDK makes each function depend on its role, which the role's ARN already implies.
REDUNDANT_DEPENDENCY = "W3005"

region, *paths = sys.argv[1:]
problems = [
    f"{path}: {match}"
    for path in paths
    for match in lint(Path(path).read_text(), regions=[region])
    if match.rule.id != REDUNDANT_DEPENDENCY
]
sys.exit("\n".join(problems) or 0)
