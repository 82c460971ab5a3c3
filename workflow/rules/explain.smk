rule explain_model:
    input:
        declared.inputs("explain_model"),
    output:
        **declared.outputs("explain_model"),
    log:
        declared.log("explain_model"),
    run:
        run_forked("explain_model", wildcards, log)


rule explain_on_pixels:
    input:
        declared.inputs("explain_on_pixels"),
    output:
        **declared.outputs("explain_on_pixels"),
    log:
        declared.log("explain_on_pixels"),
    threads: 16
    shell:
        declared.command("explain_on_pixels")


rule explain:
    input:
        declared.results("explain"),
