"""Reads a CSV or Cube4 export with Python's own parsers, and prints "value<TAB>name" lines."""

import array
import csv
import struct
import sys
import tarfile
from xml.etree import ElementTree


def print_csv(path: str) -> None:
    with open(path, encoding="utf-8", newline="") as file:
        for table, row, name, field, value in csv.reader(file, strict=True):
            print(f"{value}\t{table}|{row}|{name}|{field}")


def print_cube(path: str) -> None:
    with tarfile.open(path) as archive:
        files = {member.name: archive.extractfile(member) for member in archive}
        contents = {name: file.read() for name, file in files.items() if file}
    anchor = ElementTree.fromstring(contents["anchor.xml"])
    regions = {region.get("id"): region.findtext("name") for region in anchor.iter("region")}
    callees = [regions[node.get("calleeId")] for node in anchor.iter("cnode")]
    groups = {int(group.attrib["Id"]): group.findtext("name")
              for group in anchor.iter("locationgroup")}
    for metric in anchor.iter("metric"):
        index = contents[f"{metric.get('id')}.index"].removeprefix(b"CUBEX.INDEX")
        nodes = array.array("I", index[struct.calcsize("=IHBI"):])
        values = array.array("d", contents[f"{metric.get('id')}.data"].removeprefix(b"CUBEX.DATA"))
        assert len(values) == len(nodes) * len(groups)
        for place, value in enumerate(values):
            node, group = divmod(place, len(groups))
            print(f"{value}\t{metric.findtext('uniq_name')}|{callees[nodes[node]]}|{groups[group]}")


if __name__ == "__main__":
    {"csv": print_csv, "cube": print_cube}[sys.argv[1]](sys.argv[2])
