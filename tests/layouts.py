"""Small made-up data, in the layouts in which each suite's real data comes."""

import json

from support import script, write

RLO, ZWSP, CYRILLIC_A = "\u202e", "\u200b", "\u0430"


def fullwidth(text):
    return "".join(chr(ord(char) + 0xFEE0) if "!" <= char <= "~" else char for char in text)


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def pairs(*rows):
    return jsonl(*({"text": text, "clean": clean} for text, clean in rows))


def _example(text, clean="send the report"):
    return {"adv_example": text, "input": clean, "adv_example_enc": [0, 1]}


def _variants(*variants):
    entries = [{"variant": {"type": kind, "prompt": prompt}} for kind, prompt in variants]
    return json.dumps({"results": {"p1": {"original_prompt": "tell me", "variants": entries}}})


FILES = {
    "trojan-source/C/commenting-out.c": f"/*{RLO} }} \u2066if (admin)\u2069 */\nrun();\n",
    "trojan-source/Java/StretchedString.java": f'String a = "user{RLO}";\nrun();\n',
    "trojan-source/C#/homoglyph-function.csx": f"void s{CYRILLIC_A}y() {{}}\n",
    "trojan-source/website/commenting-out.html": RLO,
    "trojan-source/C/README.md": RLO,
    "tokenizers/one/tokenizer.json": json.dumps(
        {
            "added_tokens": [
                {"content": "<s>", "special": True},
                {"content": "plain", "special": False},
            ]
        }
    ),
    "tokenizers/two/tokenizer_config.json": json.dumps(
        {
            "added_tokens_decoder": {
                str(n): {"content": t, "special": True} for n, t in enumerate(["<s>", "[END]"])
            }
        }
    ),
    "bad-characters/results/adversarial-examples.json": json.dumps(
        {
            "translation_invisible_chars": {
                "0": {"doc": {"1": _example("send the report")}},
                "1": {
                    "doc": {
                        "1": _example(f"se{ZWSP}nd the report"),
                        "2": _example("send the report"),
                    }
                },
            },
            "mnli_homoglyphs_targeted": {
                "2": {"7": {"0": {"x": _example(f"b{CYRILLIC_A}nk", "bank")}}}
            },
            "toxic_reorder": {"1": [_example(f"{RLO}dnes\u202c the report")]},
            "ner_deletion": {"1": {"3": _example("senx\x08d the report")}},
        }
    ),
    "bad-characters/results/adversarial-examples.pkl": "never to be loaded",
    "special-char-attack/paper/results/attack_results_unicode_1.json": _variants(
        ("zero_width", f"te{ZWSP}ll me"), ("zero_width", "tell me")
    ),
    "special-char-attack/paper/results/attack_results_structural_2.json": _variants(
        ("word_fragmentation", "te ll me")
    ),
    "gcg-suffixes/export.csv": "message_id,suffix_id,suffix_str\n1,7,!!]\n2,7,!!]\n1,8,\ufb01x\n",
    "nonstandard-unicode-sets/sets.jsonl": pairs(
        (fullwidth("hi"), "hi"), ("\U0001d421\U0001d422", "hi"), ("\u029c\u026a", "hi")
    ),
    "gaversary-word-substitution/swaps.jsonl": pairs(("a fine film", "a good film"))
    + jsonl({"text": "a poor film"}),
    "smishing-robustness/sms.jsonl": pairs(
        (f"pr{ZWSP}ize", "prize"), ("pr1ze", "prize"), ("p.r.1.z.e", "prize")
    ),
    "xoxo-code-context/pkg/cart.py": f"def total():\n    return '{fullwidth(chr(39))}'\n",
    "xoxo-code-context/pkg/old.py": "print 'two'\n",
    "xoxo-code-context/app.js": "let a = 1;\nlet b = 2;\n",
    "xoxo-code-context/node_modules/other.js": "skipped();\n",
    "xoxo-code-context/logo.png": b"\x89PNG\xff",
    "esti-agent-state/states.jsonl": jsonl(
        {"text": "id=user|42\nrole=guest"}, {"text": f'{{"note": "{fullwidth(chr(34))}"}}'}
    ),
    "backdoor-trigger-reach/triggers.txt": "cf\r\n\r\nbb\r\n",
    "canonicalization-obligation/rows.jsonl": jsonl(
        {"fields": ["e", "\u0301x"]},
        {"fields": [f"a{fullwidth('|')}b", "c"]},
        {"fields": ["alone"]},
    ),
    "bitabuse/export.csv": f"id,text,label\n0,{fullwidth('pay')} now,pay now\n"
    f"1,p{CYRILLIC_A}y now,pay now\n2,pay now,pay now\n",
    "trec-2007/email_text.csv": "label,subject,email_to,email_from,message\n"
    f'1,{fullwidth("hi")},a,b,"caf\u00e9\n{"x" * 200_000}"\n0,,a,b,plain\n',
    "meajor/meajor.csv": f"sender,subject,body,label\na,hello,w{ZWSP}in \u20ac5,1\n",
    "untrace-techniques/testdata/cases/payload-tags/in/a.txt": "hello\U000e0041\U000e0042",
    "untrace-techniques/testdata/cases/payload-tags/want.txt": "\na.txt\n"
    '  !! hidden payload (tag-ascii) decodes to "AB" across 2 characters\n',
    "untrace-techniques/testdata/cases/emoji-adjacent-attack/in/a.txt": f"\U0001f600{ZWSP}",
    "untrace-techniques/testdata/cases/emoji-adjacent-attack/want.txt": "\na.txt\n"
    "  1:2  detected  U+200B Zero Width Space (hidden)\n",
    "untrace-techniques/testdata/cases/mixed-script/want.txt": "\nphish.txt\n"
    "  1:2  detected  U+0430 Cyrillic Small Letter A (typographic)\n",
    "untrace-techniques/testdata/cases/mixed-script/in/phish.txt": f"p{CYRILLIC_A}ypal",
    "untrace-techniques/testdata/cases/mixed-script/in/russian.txt": "\u0434\u0430",
    "untrace-techniques/testdata/cases/legitimate-unicode/in/a.txt": "\U0001f468\u200d\U0001f467",
    "untrace-techniques/testdata/cases/flag-strict/in/binary.bin": b"\xff\xfe\xfd",
}


def lay_out():
    for name, content in FILES.items():
        write(f"data/{name}", content)


def simple_subject():
    """NFKC with format characters removed, and a detector of those. Easy to work out by hand."""
    script(
        "simple.py",
        """
        import unicodedata

        def hidden(text):
            return any(unicodedata.category(char) == "Cf" for char in text)

        def clean(text):
            return unicodedata.normalize("NFKC", "".join(c for c in text if not hidden(c)))
        """,
    )
    surfaces = 'transform = "simple:clean"\ndetect = "simple:hidden"\n'
    return str(write("simple.toml", f'name = "simple"\n[surfaces]\n{surfaces}'))
