"""Files that hold code of another language."""

import json


def notebook(*cells, ensure_ascii=True):
    listed = [
        {"cell_type": "code", "outputs": [], "source": cell.splitlines(keepends=True)}
        for cell in cells
    ]
    return json.dumps({"cells": listed, "metadata": {}}, indent=1, ensure_ascii=ensure_ascii)
