rule write_report:
    input:
        declared.inputs("write_report"),
    output:
        **declared.outputs("write_report"),
    log:
        declared.log("write_report"),
    shell:
        declared.command("write_report")


rule report:
    input:
        declared.results("report"),
