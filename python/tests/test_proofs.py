import hashlib

import pytest

import abreast

LEAVES = [hashlib.sha256(bytes([index])).digest() for index in range(11)]


@pytest.mark.parametrize(
    ("rule", "root"), [("rfc6962", abreast.merkle_tree_hash), ("padded", abreast.merkle_root)]
)
def test_inclusion(rule, root):
    tree = abreast.MerkleTree("sha256", iter(LEAVES), rule=rule)
    assert (tree.root, len(tree)) == (root("sha256", LEAVES), 11)
    for index in range(11):
        proof, known = tree.prove_inclusion(index), {"root": tree.root, "size": 11, "rule": rule}
        passed = [
            leaf
            for leaf in LEAVES
            if abreast.verify_inclusion("sha256", proof, leaf=leaf, index=index, **known)
        ]
        assert passed == [LEAVES[index]]
    for index in (-1, 11):
        with pytest.raises(ValueError, match=str(index)):
            tree.prove_inclusion(index)


def test_consistency():
    tree = abreast.MerkleTree("sha256", LEAVES)
    for old in range(1, 11):
        proof, new = tree.prove_consistency(old), {"root": tree.root, "size": 11, "old_size": old}
        for first, passes in [(0, True), (1, False)]:
            old_root = abreast.merkle_tree_hash("sha256", LEAVES[first : first + old])
            assert abreast.verify_consistency("sha256", proof, old_root=old_root, **new) == passes
