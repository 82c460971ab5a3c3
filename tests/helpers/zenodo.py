"""A stand-in for the authors' record, on a loopback server."""

import hashlib
import io
import json
import zipfile

from loopback import Reply


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


def serve_record(server, files, older_listing=False):
    listing = []
    for name, data in files.items():
        md5 = hashlib.md5(data).hexdigest()
        listing.append(
            {"filename": name, "checksum": md5}
            if older_listing
            else {"key": name, "checksum": f"md5:{md5}"}
        )
        server.routes[f"/records/15348506/files/{name}?download=1"] = Reply(body=data)
    server.routes["/api/records/15348506"] = Reply(body=json.dumps({"files": listing}).encode())
