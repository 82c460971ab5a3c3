rule download:
    input:
        declared.inputs("download"),
    output:
        **declared.outputs("download"),
    log:
        declared.log("download"),
    shell:
        declared.command("download")


# A dataset has one of these two.
rule detect_objects:
    input:
        declared.inputs("detect_objects"),
    output:
        **declared.outputs("detect_objects"),
    log:
        declared.log("detect_objects"),
    wildcard_constraints:
        dataset=declared.names("detect_objects"),
    threads: 16
    shell:
        declared.command("detect_objects")


rule import_detections:
    input:
        declared.inputs("import_detections"),
    output:
        **declared.outputs("import_detections"),
    log:
        declared.log("import_detections"),
    wildcard_constraints:
        dataset=declared.names("import_detections"),
    shell:
        declared.command("import_detections")


rule embed_photos:
    input:
        declared.inputs("embed_photos"),
    output:
        **declared.outputs("embed_photos"),
    log:
        declared.log("embed_photos"),
    threads: 16
    shell:
        declared.command("embed_photos")


rule score_concepts:
    input:
        declared.inputs("score_concepts"),
    output:
        **declared.outputs("score_concepts"),
    log:
        declared.log("score_concepts"),
    shell:
        declared.command("score_concepts")


rule read_text:
    input:
        declared.inputs("read_text"),
    output:
        **declared.outputs("read_text"),
    log:
        declared.log("read_text"),
    threads: 16
    shell:
        declared.command("read_text")


rule detect:
    input:
        declared.results("detect"),
