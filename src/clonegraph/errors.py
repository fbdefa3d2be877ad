"""The errors that clonegraph raises. Each message names the cause and any remedy."""


class ClonegraphError(Exception):
    """Base of every expected failure. The command line prints it and exits 2."""


class InputError(ClonegraphError, ValueError):
    """An argument, setting or file that cannot be used as given."""


class StoreError(ClonegraphError):
    """A store that cannot be read or written: damaged, of a newer format, or out of space."""


class PluginError(ClonegraphError):
    """A plugin that cannot be loaded, or that breaks its protocol."""


class UnavailableError(ClonegraphError):
    """An optional package, a model, a program or a server that is missing or does not answer."""


class ConformanceError(ClonegraphError):
    """New triples that break the SHACL shapes. The command line exits 1."""


class AnalysisError(ClonegraphError):
    """One text that cannot be analysed. It costs that text only, which is reported as skipped."""
