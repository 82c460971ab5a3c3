"""Table 1 as printed in "Explaining models relating objects and privacy" (Xompero et al., 2024).

These are the paper's figures on PrivacyAlert's test split. privlens did not measure them.
"""

from privlens.scoring.metrics import TABLE_1_COLUMNS

_ROWS = {
    "all_private": (0.00, 0.00, 25.06, 100.00, 12.53, 50.00),
    "all_public": (74.94, 100.00, 0.00, 0.00, 37.47, 50.00),
    "mlp": (86.29, 82.32, 53.52, 60.89, 69.90, 71.60),
    "gpa": (75.30, 97.62, 37.25, 4.22, 56.28, 50.92),
    "gpa_corrected": (74.94, 100.00, 0.00, 0.00, 37.47, 50.00),
    "gip": (74.94, 100.00, 0.00, 0.00, 37.47, 50.00),
    "ga_mlp": (88.87, 77.71, 51.53, 70.89, 70.20, 74.30),
    "strategy_1": (94.76, 55.05, 40.34, 90.89, 67.55, 72.97),
    "strategy_2": (89.67, 73.55, 48.55, 74.67, 69.11, 74.11),
}
PAPER = {row: dict(zip(TABLE_1_COLUMNS, values, strict=True)) for row, values in _ROWS.items()}
