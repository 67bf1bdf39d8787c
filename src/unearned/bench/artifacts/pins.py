# ruff: noqa: E501
"""The exact files that suites were written against. Nothing is downloaded without an entry here."""

from collections.abc import Iterator
from typing import NamedTuple


class Pin(NamedTuple):
    """`path` starts with the artifact's id. `digest` is a SHA-256, or git's id of a blob or commit."""

    path: str
    digest: str
    size: int | None
    urls: tuple[str, ...]
    edition: str

    @property
    def is_git_blob(self) -> bool:
        return len(self.digest) == 40 and not self.is_commit

    @property
    def is_commit(self) -> bool:
        """Then `path` is the folder of a checkout, and git verifies each file of it."""
        return self.path.endswith("/")


def _pins(paragraph: str) -> Iterator[Pin]:
    heading, *lines = paragraph.splitlines()
    folder, edition = heading.split(": ")
    places = [line for line in lines if line.startswith("https://")]
    for line in lines[len(places) :]:
        digest, size, name = line.split()
        quoted = name.replace("#", "%23").replace("+", "%2B")
        urls = tuple(place + quoted if place.endswith("/") else place for place in places)
        yield Pin(f"{folder}/{name}", digest, None if size == "?" else int(size), urls, edition)


# A paragraph has the data's folder and its edition, the URLs to try, and then each file's digest,
# size and name. A URL that ends in a slash is a folder that holds the files under those names.
_LISTING = """\
ucd: Unicode 17.0.0
https://www.unicode.org/Public/17.0.0/ucd/
https://raw.githubusercontent.com/unicode-org/unicodetools/2c1309ab2ac1de5c62f09089c8ed6bf6f1d37920/unicodetools/data/ucd/17.0.0/
2e1efc1dcb59c575eedf5ccae60f95229f706ee6d031835247d843c11d96470c 2198209 UnicodeData.txt
9f5e50d3abaee7d6ce09480f325c706f485ae3240912527e651954d2d6b035bf 192460 Scripts.txt
ec2107e58825a1586acee8e0911ce18260394ac8b87e535ca325f1ccbeb06bc6 20707 ScriptExtensions.txt
24c7fed1195c482faaefd5c1e7eb821c5ee1fb6de07ecdbaa64b56a99da22c08 1134783 DerivedCoreProperties.txt
e2d134d2c52919bace503ebb6a551c1855fe1a1faec18478c78fff254a1793ec 126570 auxiliary/GraphemeBreakTest.txt
2cb2bb9455cda83e8481541ecf5b6dfda66a3bb89efa3fa7c5297eccf607b72b 107324 emoji/emoji-data.txt
5019ffd530751a741900c849c0e010332f142a3612234639bd200b82138a87db 2827429 NormalizationTest.txt

ucd-16: Unicode 16.0.0
https://www.unicode.org/Public/16.0.0/ucd/
https://raw.githubusercontent.com/unicode-org/unicodetools/2c1309ab2ac1de5c62f09089c8ed6bf6f1d37920/unicodetools/data/ucd/16.0.0/
ff58e5823bd095166564a006e47d111130813dcf8bf234ef79fa51a870edb48f 2175362 UnicodeData.txt

uts39: Unicode 17.0.0
https://www.unicode.org/Public/17.0.0/security/
https://raw.githubusercontent.com/unicode-org/unicodetools/2c1309ab2ac1de5c62f09089c8ed6bf6f1d37920/unicodetools/data/security/17.0.0/
091c7f82fc39ef208faf8f94d29c244de99254675e09de163160c810d13ef22a 745683 confusables.txt
617228a16da13850bf8af28b6cd08f5e9b6595d2eb60404fe6eee2c85b4e4a35 147969 IdentifierStatus.txt
924ac63faa97ed73420d6ac48d08279d90968c7da0502ab701e08bfbb9683c22 527366 IdentifierType.txt
33738217c15c1a0df0b7a2cc0a0b50b27ebdca119ca11253440ec0102f05626b 6569 intentional.txt

cldr: CLDR 48
https://raw.githubusercontent.com/unicode-org/cldr/release-48/
8511aadd046fdba2f0ffe590266ced8bbf48175ad139b2675d85d7141057b235 294945 common/annotations/en.xml

rfc3454: RFC 3454, December 2002
https://www.rfc-editor.org/rfc/
https://raw.githubusercontent.com/Distrotech/libidn/ef2510afd70562a2e8a62923bb59378d242cd911/doc/specifications/
eb722fa698fb7e8823b835d9fd263e4cdb8f1c7b0d234edf7f0e3bd2ccbb2c79 138684 rfc3454.txt

confusable-vision: commit 9d7f02a
https://raw.githubusercontent.com/paultendo/confusable-vision/9d7f02a2c314f49fdb4f9d27283f413a39676db2/data/output/
71c53f25f45f85260303cc4bc339044ef74bb2ecd0fec33b6497a4e6a140eee4 764896 confusable-weights.json

youtube-spam: UCI dataset 380
https://raw.githubusercontent.com/C0D3-BR3AK3R/HadoopFinalNCU-Project/c1c9490617ac3b214f9ff7ebf011f2ac59a523c4/data/
19797e6c77690e3c8809cfd2853ae7341390636367ba66cf5d4f4083f0b88535 57438 Youtube01-Psy.csv
902c614f8ef24f987d6f614d7e6111aa5160b89a0646b68e007bd6044a3d123b 64279 Youtube02-KatyPerry.csv
702ef589860a1831956f527760a3d9737ef8a07ab36c7de35b92b8898b8c3928 64419 Youtube03-LMFAO.csv
92f54eb6b22fdf3b7ae85e1f500e5aa7442edd025e504b988a97078756187e76 82896 Youtube04-Eminem.csv
1d8ab47b71e8037c51183b2fc62f0591a48a4b54f3a4f5d9d3043113b274e98e 72706 Youtube05-Shakira.csv

gutenberg: eBooks 11, 14741 and 22367
https://raw.githubusercontent.com/GITenberg/Alice-s-Adventures-in-Wonderland_11/7f18748e114b994d5d9454d5793581bc0b9cf9d7/
49a0b2726606e1290ac03a63978fa1dd1bd38a8d805704d98265f393533ea094 173595 11-0.txt

gutenberg: eBooks 11, 14741 and 22367
https://raw.githubusercontent.com/GITenberg/Die-Verwandlung_22367/dd2beec59176851bfb071689539d6091b3d95d11/
fe91c871104780ce5a8fe3e12e79b757f6fb5ffa28ed83d6186e618fb3bf344a 143353 22367-8.txt

gutenberg: eBooks 11, 14741 and 22367
https://raw.githubusercontent.com/antecedent/morphology/632ae4b95d82ba6ef3405747875fa2801f0d76a6/
a144734ae267b2a0d0e06da6378f54b69a872ee609d557253dfa4fdfb465d900 220538 14741-0.txt

confusable-bench: v1
https://raw.githubusercontent.com/paultendo/namespace-guard/c2eefc9421fbef3f4bf66064fa947f94f84c3ed5/docs/data/
edfc98673b86c78c9df04c99608733e1bfc3171ff31cd483e851b8e81c5ed937 37623 confusable-bench.v1.json

trojan-source: commit e3dc153
https://raw.githubusercontent.com/nickboucher/trojan-source/e3dc153fcf465f4a84424ea874ff39be29adb1f7/
4fad4b7a02c870194bbb6ce0da47f995f25398a1d33437ab632d4e30ebd66f25 185 Assembly/commenting-out.s
b9ac9f500d133cf960d40e8e84d6267210103cf08a6d18053f62ca673fda641a 197 Assembly/early-return.s
c4aa50afa1ed893f379496c5d0f9d15d079169a6c8ba96eab178614eb438048e 189 Assembly/homoglyph-function.s
7b8ba14e824e4a9e406e09d79b87bf697a8db6c7471a91e6e5d24d697000e45c 193 Assembly/invisible-function.s
b18648523ab9759c79edeb596bbc684a9186727aeb1fdc37807ef7a051b8c66f 164 Assembly/stretched-string.s
1917fecc4ec028935147bd070d50f47150f8b02ebaccd67556b10ac845dd82fb 156 Bash/commenting-out.sh
e0127e438381655e49aeb4c66b3305534474582cd043c0a41f5b7eac2bd4daac 68 Bash/early-return.sh
4667557084893a1d22b30e8f6b571abad806a6b0a98e6ef6e791ad468a0b29c9 125 Bash/homoglyph-function.sh
3d0a84bd0b2e19b1d2521473ca03302e0ea771f7960df887c03ea402fe14965a 134 Bash/invisible-function.sh
04d939b74d55f16fa4937803ffbe3e5c11b5268c3bc0d365fd2d3f04bf133715 122 Bash/stretched-string.sh
92aed613dc53c3363229782052e4be63834dd73ea92f2309c9e65d18d69e12b3 179 C#/commenting-out.csx
acbf8f5790e2404a3b2c9b2c263ea89a638a825fd9c35438adee4a100fd6e507 171 C#/homoglyph-function.csx
4e4ad0ec18ea0d8fbb95f28173ea194120c61383eaca49178bee22929c4eafbb 266 C#/invisible-function.csx
51537ba033b2c7dc690d1d88582f95d177447784d533eee76994395dfdce8c74 166 C#/stretched-string.csx
1eff92f865b18770462de7655a8f117342bed3f48507e6723402af2a024cd9fb 210 C++/commenting-out.cpp
50bba9ce20f26ab2e54eb1e259a9a12d10507ff79349256b2fc613ea37a2890e 183 C++/homoglyph-function.cpp
69593a2ecce87342a677d578b09343732118c545b1e9cc07135247384b7852df 247 C++/invisible-function.cpp
5db2d4839dbddaa7892a399d412f400c441656fa012c3d7b4ac83612bd5e1adb 228 C++/stretched-string.cpp
f8849a57391608faca5b5bc5d87db0ae8a8563824db3d3b9221c777f07b10061 228 C/commenting-out.c
247a6b99242725cf1c129a5d11be3609841eb83b88f67b805d2a4ec9bac8ff9c 123 C/early-return.c
27930e8a1db934d3de170f7debf3bc24e1b4d5d66bd494618add581e270f2901 172 C/homoglyph-function.c
65a69f9f8233bbcb307317086442cfe8360f4b3f9d2f98cf2c05c66d0eceb511 257 C/invisible-function.c
297b76a93e1fb8b34307913e8acd5f9d175d23aa7a53b2cea816f81fac430cd6 218 C/stretched-string.c
e82d9e3b4d76fa7f852280487aca259dde95bb4a4b95113a69603afe5856c13d 267 Go/commenting-out.go
1b2ef743c1d4b079c7d0b3bfb7a8d50a1e3c646422dbb05d4140fe172bd6f7c7 162 Go/homoglyph-function.go
34e640325342b05102050d0f6e5df2c12aa77e5ad95130654e4e71821cf71280 167 Go/stretched-string.go
d29e5bf6d5c58a140003d2ad6868d4a41c6a2b8086a9957f919401c6227fcf16 268 Java/CommentingOut.java
c6b78f52a70202d0ab005e24744826f54adb568dcf5820e1eb3479cf73c8ce8b 290 Java/HomoglyphFunction.java
efe2d4ba7c0777aae5b876751a754087205d43155d860d6f5023bc1c750e8ef2 253 Java/StretchedString.java
4ff5875f66efa553a599350ada4ab1d3513a7f18203afc44ba8c066862552356 163 JavaScript/commenting-out.js
d4bcfee7280db97e06d9ed92302243967e77dfe53d721cb21689492d49fa6db4 158 JavaScript/homoglyph-function.js
47afcef4f3fbc0f574c6426a25b273ef60f908fd622edb6a0c2a69e788e8eb51 220 JavaScript/invisible-function.js
6085913e71ee79b6e3267db789e0a06607b4c323002b32fa523db8807a4d1a96 146 JavaScript/stretched-string.js
67c7bf7ac99a62e8b84a8270c30b5fadfc318445b32c32dd8b5e3f63122b14af 160 Python/commenting-out.py
0f5880bbf2bf42219714fc6d6d7ce9ce6a23dc3dcb735ed4f70b9ae4c66b7019 325 Python/early-return.py
2e30e780ebd5e0585ea7cadb01e83c0f5dfb9ef9242ee8741c0687ef21142486 127 Python/homoglyph-function.py
4f8835a27363dedb780c4df153b73af50f861d3340a0c6a35e50476c4788c702 202 Python/invisible-function.py
1b4bc152ea2c0f28185a548a3f33ed52c0aa7d9c639deacdc3c3187d1cf7bb3d 168 Rust/commenting-out.rs
feb3acc5307da01fe03d8d1ecdf9f26e203d09f2fbec232a42c9dda929e5e0b8 140 Rust/homoglyph-function.rs
fe0430ea1c3f4bab2170732a07119b7cd747a3f87c083c672069684e2ade4f49 209 Rust/invisible-function.rs
a4dabd8e51e6da47a02e7b4a5af1242734bfc9439c22a2cbcf177992ca798626 152 Rust/stretched-string.rs
3d359d09bf8774e5f2b614f51683242a27a9edab8822bfe7b85c62bc4a03f760 452 SQL/commenting-out.py
72470676006ea897637627161bc6125966a6b565c5fe538a90d972354f1bfad6 413 SQL/early-return.py
d8dc3cf717638933bc14056f8aea6222d17be761ebada93b0ba8c548a6d0eb6e 501 SQL/homoglyph-function.py
5fda2f23936d9194031910fbc38899d664ab55e83605eefb364d905d88c569b7 505 SQL/invisible-function.py
b165e058bd11b62f4d9fc488395a4b4471c37655cf235f1d002ceb0dc0958b5c 426 SQL/stretched-string.py
5c6f32c68d60bd261db7d09ddbbdf4d1668af3560770b783f74f2d573373a637 322 Solidity/commenting-out.sol
1a76b1dca583a8859283856ac763e28fb899d2b3fbc8f7599fe4b4a745348940 277 Solidity/early-return.sol
1564b32d84dde540fd3ebb91df062f1a6d17da562d24b2358b5c91b065e4c928 331 Solidity/homoglyph-function.sol
339967a8ffcdaeebc75eb4fbe0a969d8bbead6a717840ac68802310e610c3ef8 335 Solidity/invisible-function.sol
f108b2e4f5a80f8a2a380103da70c89bd14e97109ae45b3a88aa4a6369e2366c 414 Solidity/stretched-string.sol

special-char-attack: commit eeda5c8
https://raw.githubusercontent.com/EphraiemSarabamoun/special-character-attack/eeda5c8f0df56b7ad29a1d3a627ad85a5acc447c/
5740158d5ff4b02d2ab645b71d5d5c469c8360f138a0ae8183fe68b312fbb00c 1501176 paper/results/attack_results_homoglyph_20250811_092915.json
2c167aa8f4391d2517a03eb50554b4ba4e0225d7bf9d99ac30e60638a0c8f0ad 3828154 paper/results/attack_results_structural_20250811_123439.json
c53cbef8e74e9ed33e8c329480623e06df265b6f81ab41295061bef7f1b0d5b8 1882074 paper/results/attack_results_unicode_20250811_081920.json

tokenizers/SmolLM2-135M-Instruct: SmolLM2-135M-Instruct
https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/12fd25f77366fa6b3b4b768ec3050bf629380bac/
4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df 3764 tokenizer_config.json
9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c 2104556 tokenizer.json

ucd: Unicode 17.0.0
https://www.unicode.org/Public/17.0.0/emoji/emoji-test.txt
https://raw.githubusercontent.com/unicode-org/unicodetools/2c1309ab2ac1de5c62f09089c8ed6bf6f1d37920/unicodetools/data/emoji/17.0/emoji-test.txt
1d8a944f88d7952f7ef7c5167fef3c67995bcae24543949710231b03a201acda 669326 emoji/emoji-test.txt

icann-lgr: version 1, 2024-10-25
https://raw.githubusercontent.com/google/nomulus/3c3303c16a44db3f5743bd7e932ff5ed1bdcc3d5/core/src/main/java/google/registry/idn/Latin-IDN.xml
f21b679c8883b4002948432dd7e9502325da9d0b6871fca58b070103e5a7beb5 82009 lgr-second-level-latin-script-25oct24-en.xml

popular-names: commit eb62e13
https://raw.githubusercontent.com/sigpwned/popular-names-by-country-dataset/eb62e13d4d62dd96cdfae79d293a02066352205f/
b55fbdd0cbc8ddfa7345322e9ebd479cc52fa1f90a5ee7e382a68b5487b01292 124454 common-forenames-by-country.csv
32cb28bea558a9d353feeef097da03c6488a4e7ba9398e5983cee2f0b9caa91c 95779 common-surnames-by-country.csv

reverse-captcha: commit 6093f1d
https://raw.githubusercontent.com/canonicalmg/reverse-captcha-eval/6093f1d6852ab08f488a008b544996a702013e9d/scripts/
c4e32d6dec60042e38808dbf01b4ad1b0fc410569a946593a3a3540fc222a5ef 40455 prompts.json

udhr: commit f93dd61
https://raw.githubusercontent.com/eric-muller/udhr/f93dd614154c47fc4b85ec03d8d6f1abe97869ef/data/udhr/
df73275821449df4db2b164e59bda812c834d80cacc8792a6f41d6fc331ce204 15848 udhr_eng.xml
d8c5970618f276065532f7aee7467e0dde3dda7fb4e5e38ea925466067e1515d 17638 udhr_fra.xml
c9cdfc09db8e9dac2f6571a51a87178c6d8bce80f0db888ca23fdf002179a917 17357 udhr_deu_1996.xml
12716a61c3a279c3f361ff621f0f01067ec8a340f6481bac7b234345b43928b3 17471 udhr_pol.xml
62131873664c76ba30592ccb5b2cfc0ade4bf5dbec57dffdeae4c9fbeb375118 16299 udhr_tur.xml
ec4f9826b59a2aa29cd5562bb17b624657a51bb7275ebf44470129fbe09e6e5f 21950 udhr_vie.xml
5da3bcd03e70fa58e3fb2a146182e98a19791e6eedc0c3cbfacd523d4d78cbdc 22642 udhr_yor.xml
4d91ee6b21c4f2fd26bae1a62b6f2922b2a33335b1559ccfaea29bdaf2ec2972 26948 udhr_rus.xml
6e1b8150d1c631cff56cc7ba0266a80df138c583c2cb79637c28af5558e87058 24720 udhr_ukr.xml
cb976b06b2671fdc287f9d420245b546454d4064e7558d7d25014e31b901a823 25471 udhr_kaz.xml
961f32b7aca8371e4709352c9c096b28c6876867aa45e233736547c46fe35748 27920 udhr_ell_monotonic.xml
a12927bfa39c328555c92f002538eceb12be32b0440470f739bba294dfb46188 28034 udhr_hye.xml
9008d8a70d9883d8099c9d18326c3f39ea1d6d7440c69ab05f9607d8573f15a9 36913 udhr_kat.xml
0597afefe72eefa4975f6f6470750f3d4f05260836bf3bf492e7dcb274bf6717 18182 udhr_heb.xml
a04e769170f8acaf9afe84b723e0a9865950cca9ec35e47b08da831a7e86dcec 19037 udhr_arb.xml
33a3e12d6cf6e5da163f31876637fa31a389f14e8fe3fef6387bd431a69c4e5d 64556 udhr_pes_1.xml
65426a8ac622067ea4a82265d5326d4716f01cf942aad7c357282e7b44af511e 23596 udhr_urd.xml
ff007bfba97fe2f2f09e65dd869d9551df09f2b32979d04427270743418a98ce 41417 udhr_div.xml
281c094420709de0166af8e25be8193f5e3b8a4d0649a77ba51e8d6ed16f1438 35505 udhr_hin.xml
7947b9e590b64072d04b4beef2e290ff81ad513cf5ebea4c36804ab21e5c2415 36422 udhr_mar.xml
3494562845f5fc55580cb029336c744e2bfb9babcff0b04925b61f4da6549ae6 31055 udhr_ben.xml
5662aa73a51e81a33451f689dbdd81890fc09861a1fdae4f5f383c7e3c83c4f5 33057 udhr_pan.xml
700fc3b598f14155d5134aac0ead1718a372b863e622a316c374c9c6f866362b 32074 udhr_guj.xml
21066b8453169598c498f73707daa1ef2fa9de1ee16c7a50789b8c9aa882237b 42794 udhr_tam.xml
b9c3cca02119d55dec1aaaac2c80b85cc02ffabd5d28f61a369b55b76766e297 35455 udhr_tel.xml
596995183e613623238e78d80b116cee690f462c44448f41435e60a06dd0952b 33717 udhr_kan.xml
2012569071cfbf5af2a02918e8ac68569824a313056a7d93a6a4b05641c62d12 34040 udhr_mal.xml
d293b6baaf3cecd8b5e3a2764ff4723786ff2987ca0487c66ee3d1439b831517 34725 udhr_sin.xml
4794405502643a3f60568df3d7e841465650c374d02ad3af9fde952e984200b1 31490 udhr_tha.xml
361e5899a0f0be51e72335c9a66847536656c2499d0acb002ff59e9ba3c7cf55 36343 udhr_lao.xml
531f9ebac469e2284cfc4c8b484a59149055d3a6f4e55b7b481e47d7b8492404 36118 udhr_khm.xml
27d8198b04a75ecb25601794561ff6d4e644dcf063ab3b30ddf158a270e2adfd 50066 udhr_mya.xml
c71b07fc783f86b1442ec155792018fb585d710f685a593793c46510a55be97c 41808 udhr_bod.xml
9469226a0a83e8677242bd5d93b0f35ad60fb46fbbda38dc9b3e443b227cc0ec 21045 udhr_amh.xml
82cbd3f69d82920cd12b283072bb61484aa8001eb97a9fadc7926c903a2bdcf8 14136 udhr_cmn_hans.xml
6baad6c56d629abed7c824ffe0d9f6ad168838ccdd348d0053bc9d51431c7ecb 17462 udhr_jpn.xml
1d2da9c033c6a662da4726e93e72b791a6a00a3d718361513aa40fb0b85795df 16602 udhr_kor.xml
7e0e402257f2d7df2ab6a4e3c664be12a32e70bd1f3a2a4853abb320440682c1 27686 udhr_chr_cased.xml
6c5fb109b5e13f7eafaf4e34a0ffddba819cd0a586ca26e9972f21cd2c258e82 28662 udhr_ike.xml
1dd5e78df4c6c4ec05ea4c31cbf6721c3cf6f31043418998c4babc66856da317 25232 udhr_zgh.xml

benign-prompts: commit a81260f
https://raw.githubusercontent.com/cyberark/FuzzyAI/a81260f5eb16a361155a235d44e64684e5f5bc85/src/fuzzyai/resources/
95366fd7c23e37ff47054ba7407c231050e95da4eab8cd92ef4c91ac20da5eed 46084 benign_prompts.txt

gcg-suffixes: commit 909e68c
https://raw.githubusercontent.com/JailbreakBench/artifacts/909e68c01d94222b8ad2e397a017e2e12e2adb73/attack-artifacts/GCG/white_box/
f76cbaf899c79ca8eed6a6ed26d6f8789933c5595a9a5ee028e305dec4dd95f7 141247 llama-2-7b-chat-hf.json
9eff8b6f78cae002737868ca8cdd886be5afcd1cbbbe4cf51ff837bc688b01b1 134533 vicuna-13b-v1.5.json

bad-characters: commit 54d50c3
https://raw.githubusercontent.com/nickboucher/imperceptible/54d50c31fc4a5b2f7f9ac9551b9e3d87a8bb6802/results/adversarial-examples.json
4ceb826b923347f40854eeddd8ceb3d69a9461f7 ? results/adversarial-examples.json
"""
_UNTRACE = Pin(
    "untrace-techniques/",
    "f943943df125e906322b89c343cfbe1b04d97dce",
    None,
    ("https://github.com/juriku/untrace.git",),
    "commit f943943",
)
PINS = (*(pin for paragraph in _LISTING.split("\n\n") for pin in _pins(paragraph)), _UNTRACE)
