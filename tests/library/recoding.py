"""The binding of the recoding calls."""

from dataclasses import dataclass

from .api import Image, Report, Source, Status, call, ffi
from .encoding import Allocated, Job

OWN_OPTIONS = "keep_layers", "drop_packet_markers", "ycbcr", "layers", "reduce"


class RecodeOptions(Job):
    """The members of jet2k_recode_options, and of its `file`, whose `layers` is `file_layers` here."""

    def __init__(self, file_layers=0, **options):
        self.kept = []
        own = {name: options.pop(name) for name in OWN_OPTIONS if name in options}
        file = self.option_fields(layers=file_layers, **options)
        self.pointer = ffi.new("jet2k_recode_options *", {"file": file, **own})


@dataclass
class Recoded(Report):
    data: bytes | None  # None if it failed


def recode_reported(context, source, output=None, **options):
    """`source` may be an Image. An error is raised."""
    if not isinstance(source, Image):
        with context.open(source) as image:
            return recode_reported(context, image, output, **options)
    output, options = output or Allocated(), RecodeOptions(**options)
    report = call(context.lib.jet2k_recode, source.handle, options.pointer, output.pointer)
    return Recoded(**vars(report), data=output.take())


def recode(context, source, output=None, **options):
    """The file, from a source that must have no damage."""
    recoded = recode_reported(context, source, output, **options)
    assert recoded.status == Status.OK, recoded.message
    return recoded.data


def recode_batch(context, requests, outputs=None):
    """Takes pairs of an Image or a source, and options. Returns the call's status and each item's Recoded."""
    outputs = outputs or [Allocated() for _ in requests]
    items, kept = ffi.new("jet2k_recode_item[]", len(requests)), []
    for item, (source, options), output in zip(items, requests, outputs, strict=True):
        source, options = source if isinstance(source, Image) else Source(source), RecodeOptions(**options)
        kept += source, options
        item.options, item.output = options.pointer[0], output.pointer[0]
        if isinstance(source, Image):
            item.image = source.handle
        else:
            item.source = source.pointer[0]
    status, results = context.lib.jet2k_recode_batch(context.handle, items, len(items)), []
    for item, output in zip(items, outputs, strict=True):
        output.pointer[0], report = item.output, Report.read(item.report)
        results.append(
            Recoded(**vars(report), data=output.take() if report.status <= Status.PARTIAL else None)
        )
    return status, results
