import csv
import io

from support import save_rows


def test_csv_has_a_line_for_each_row_and_no_formula(cli):
    save_rows(**{"=1+1": [10, 30], 'a,"b"': [5, 5]})
    rows = list(csv.DictReader(io.StringIO(cli("leaderboard", "--format", "csv").out)))
    assert [(row["method"], row["f1"], row["by_split.1"]) for row in rows] == [
        ("'=1+1", "20.0", "30.0"),
        ('a,"b"', "5.0", "5.0"),
    ]


def test_latex_has_the_papers_layout_and_names_stay_text(cli):
    name = "[a]_b & \\input{c} 5%"
    save_rows(**{name: [10, 10], "best": [20, 20.5]})
    save_rows({"m": 3}, best=[1, 1])
    lines = cli("leaderboard", "--format", "latex").out.splitlines()
    assert r" & \multicolumn{3}{c}{$m=2$} & \multicolumn{3}{c}{$m=3$} \\" in lines
    assert lines[-4:-2] == [
        r"best & 20.25 & 20.25 & \textbf{20.25 $\pm$ 0.35} & 1.00 & 1.00 & 1.00 $\pm$ 0.00 \\",
        r"{[}a{]}\_b \& \textbackslash{}input\{c\} 5\% & 10.00 & 10.00 & 10.00 $\pm$ 0.00"
        r" & -- & -- & -- \\",
    ]
