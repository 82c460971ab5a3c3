rule write_comparison:
    input:
        declared.inputs("write_comparison"),
    output:
        **declared.outputs("write_comparison"),
    log:
        declared.log("write_comparison"),
    shell:
        declared.command("write_comparison")


rule compare:
    input:
        declared.results("compare"),
