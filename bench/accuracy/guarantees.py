"""Each sentence that `cpod calibrate` can print, against the true coverage of its margins.

The truth is measured on fresh simulated data from the published boxes alone, so it shares no
code with `cpod evaluate`. Every promise here is of 0.90.
"""

from support.studies.guarantees import (
    TRIALS,
    cases,
    coverage_with_lasting_objects,
    distance_coverage,
    lucky_sample_cases,
    run,
    stricter_but_smaller,
)


def main() -> None:
    for name, case in cases():
        print(f"{name}: {run(case, TRIALS)}", flush=True)
    for name, case in lucky_sample_cases():
        print(f"{name}: {run(case, 3 * TRIALS)}", flush=True)
    for level in ("box", "image"):
        share = stricter_but_smaller(TRIALS // 2, level)
        print(f"{level}: a stricter request gets a smaller margin on {share:.0%} of data sets")
    print(f"adaptive, on 1 s blocks: {coverage_with_lasting_objects(TRIALS):.3f}")
    for level in ("box", "risk"):
        print(f"distance bound at the {level} level: {distance_coverage(level, TRIALS):.3f}")


if __name__ == "__main__":
    main()
