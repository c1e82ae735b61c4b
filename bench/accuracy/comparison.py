"""How often `cpod compare` fails two equally good models, and how often it fails a worse one.

Both models see the same labelled objects and err independently. Each is calibrated by itself.
"""

import argparse
import logging

from support.studies.comparison import MODELS, STUDIES, failure_rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    trials = parser.parse_args().trials
    logging.disable(logging.WARNING)
    for title, study in STUDIES.items():
        rates = (
            f"{name} {failure_rate(study, model, trials if name == 'equal' else trials // 8):.1%}"
            for name, model in MODELS.items()
        )
        print(f"{title}: {'; '.join(rates)}", flush=True)


if __name__ == "__main__":
    main()
