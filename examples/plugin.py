"""UNEARNED_SUPPORT_TICKETS=examples/tickets.csv unearned --run --plugin examples/plugin.py"""

from unearned import Need, Provenance, Suite, equals, preserves, read_corpus

TICKETS = Suite(
    name="support-tickets",
    tier="dataset",
    uses=["prose"],
    question="Are disguised tickets restored, and honest ones left alone?",
    provenance=Provenance("a made-up, model-labelled sample", external=False),
    needs=[Need("support-tickets", how="use examples/tickets.csv")],
    load=lambda data: read_corpus(data, "support-tickets", text="text", expected="clean"),
    checks=[
        equals("restored", "tickets restored", better="higher"),
        preserves(
            "kept", "clean texts kept", probe=lambda i: i.expected, better="higher", cost=True
        ),
    ],
)
SUITES = [TICKETS]
