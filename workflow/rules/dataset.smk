rule list_photos:
    input:
        declared.inputs("list_photos"),
    output:
        **declared.outputs("list_photos"),
    log:
        declared.log("list_photos"),
    shell:
        declared.command("list_photos")


rule dataset:
    input:
        declared.results("dataset"),
