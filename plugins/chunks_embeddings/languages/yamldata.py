"""YAML that its path shows to be data, such as a translation. It is in no block."""

from dataclasses import replace

from clonegraph.plugins.chunks_embeddings.languages import yaml

LANGUAGE = replace(yaml.LANGUAGE, name="yamldata", extensions="", filenames="")
