"""Invoices, and a scripted model that reads them as a careful one would."""

import re

from tests.fakes import schema_of

AMOUNT = {"name": "Amount", "kind": "amount", "ask": "What is the total?", "keep": "all", "then": "total"}
PAID = {"name": "Paid", "kind": "yes/no", "statement": "The invoice has been paid.", "keep": "no"}
PAYER = {"name": "Supplier", "kind": "text", "ask": "Who is the supplier?", "keep": "all", "then": "show"}
IS_PAID, IS_OPEN = "This invoice has been paid in full.", "This invoice has not been paid."
INVOICES = {
    "alder.txt": f"Invoice. The supplier is Alder Joinery. The total is £1,200.50. {IS_OPEN}",
    "birch.txt": f"Invoice. The supplier is Birch Glass. The total is £80. {IS_PAID}",
    "cedar.txt": f"Invoice. The supplier is Cedar Roofing. The total is £950. {IS_OPEN}",
}


def write(folder, files=INVOICES):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    return folder


def reader(*columns, lie=lambda text, reply: reply):
    def respond(request):
        if schema_of(request) == "PlannedTable":
            return {"documents": "invoice", "columns": list(columns)}
        text = request["messages"][-1]["content"]
        status = re.search("This invoice has[^.]*", text)
        found = {
            "amount": re.search(r"total is (\S+?)\.(?:\s|$)", text),
            "supplier": re.search(r"supplier is ([^.]+)", text),
        }
        values = {name: match[1] if match else "not stated" for name, match in found.items()}
        values["paid"] = {
            "words": status[0] if status else "",
            "true": "not stated" if not status else "no" if "not" in status[0] else "yes",
        }
        keys = request["response_format"]["json_schema"]["schema"]["properties"]
        kind = "invoice" if "Invoice." in text else "other"
        return lie(text, {key: kind if key == "type" else values[key.partition("_")[2]] for key in keys})

    return respond


def rows_asked(model):
    return [request for request in model.requests if schema_of(request) == "Row"]
