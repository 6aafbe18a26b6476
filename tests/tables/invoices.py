"""Invoices, and a scripted model that reads them as a careful one would."""

import re

from tests.fakes import schema_of

AMOUNT = {"name": "Amount", "kind": "amount", "find": "the total", "keep": "all", "then": "total"}
PAID = {"name": "Status", "kind": "either", "options": ["is paid", "is unpaid"], "keep": "is unpaid"}
PAYER = {"name": "Supplier", "kind": "text", "find": "the supplier", "keep": "all", "then": "show"}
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
        text, _, questions = request["messages"][-1]["content"].rpartition("\n\n")
        reply = {"is": "a paper", "type": "invoice" if "Invoice." in text else "other"}
        if "Credit note." in text:
            reply = {"is": "credit note", "type": "credit note"}
        for key in ("number", "date"):
            found = re.search(rf"Its {key} is (.+?)\.(?:\s|$)", text)
            reply[key] = found[1] if found else "not stated"
        for key, question in re.findall(r"(?m)^(\d): (.*)", questions):
            if question.startswith("What is"):
                found = re.search(rf"{question.split()[-1][:-1]} is (.+?)\.(?:\s|$)", text)
                reply[key] = found[1] if found else "not stated"
            else:
                reply[key] = (
                    "is paid" if IS_PAID in text else "is unpaid" if IS_OPEN in text else "not stated"
                )
        return lie(text, reply)

    return respond


def rows_asked(model):
    return [request for request in model.requests if schema_of(request) == "Row"]
