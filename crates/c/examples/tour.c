/* Every function of abreast.h, with known answers. It is also valid C++. */
#include <abreast.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTES(text) ((const uint8_t *)(text))
#define EXPECT(status, call) expect(status, call, #call)
#define OK(call) EXPECT(ABREAST_OK, call)

static void expect(int wanted, int status, const char *call) {
    if (status != wanted) {
        fprintf(stderr, "%s: %s, not %s\n", call, abreast_status_text(status), abreast_status_text(wanted));
        exit(1);
    }
}

static void starts_with(const uint8_t *bytes, const char *hex) {
    char found[129] = "";
    for (size_t i = 0; 2 * i < strlen(hex); i++) snprintf(found + 2 * i, 3, "%02x", bytes[i]);
    if (strcmp(found, hex) != 0) {
        fprintf(stderr, "%s, not %s\n", found, hex);
        exit(1);
    }
}

static void hashes(void) {
    const char *of_abc[] = {"90015098", "c14a1219", "8eb208f7", "a9993e36", "23097d22", "ba7816bf",
                            "cb00753f", "ddaf35a1", "4634270f", "53048e26", "4e2448a4", "e642824c",
                            "3a985da7", "ec014982", "b751850b", "4e03657a", "5881092d", "48336660",
                            "ba80a53f", "508c5e8c", "6437b3ac"};
    const uint8_t *messages[] = {NULL, BYTES("abc")};
    size_t lengths[] = {0, 3};
    uint8_t digests[2 * ABREAST_MAX_DIGEST_LEN];
    for (int algorithm = ABREAST_MD5; algorithm <= ABREAST_BLAKE3; algorithm++) {
        OK(abreast_hash_many(algorithm, messages, lengths, 2, digests, sizeof digests));
        starts_with(digests + abreast_digest_len(algorithm), of_abc[algorithm - ABREAST_MD5]);
    }
    OK(abreast_hash(ABREAST_SHA1, BYTES("abc"), 3, digests, 20));
    starts_with(digests, "a9993e36");
    OK(abreast_hash_fixed(ABREAST_MD5, BYTES("xyzabc"), 3, 2, digests, 32));
    starts_with(digests + 16, "90015098");

    AbreastHasher *hashers[2];
    OK(abreast_hasher_new(ABREAST_SHA256, &hashers[0]));
    OK(abreast_hasher_new(ABREAST_MD5, &hashers[1]));
    OK(abreast_hasher_update(hashers[0], BYTES("abc"), 3));
    OK(abreast_hasher_update_many(hashers, messages, lengths, 2));
    for (int i = 0; i < 2; i++) {
        OK(abreast_hasher_digest(hashers[i], digests, sizeof digests));
        starts_with(digests, i ? "90015098" : "ba7816bf");
    }
    AbreastHasher *twice[] = {hashers[0], hashers[0]};
    EXPECT(ABREAST_REPEATED_OBJECT, abreast_hasher_update_many(twice, messages, lengths, 2));
    abreast_hasher_free(hashers[0]);
    abreast_hasher_free(hashers[1]);

    memset(digests, 0xee, sizeof digests);
    EXPECT(ABREAST_SHORT_OUTPUT, abreast_hash_many(ABREAST_SHA256, messages, lengths, 2, digests, 63));
    EXPECT(ABREAST_SHORT_OUTPUT, abreast_hash_many(ABREAST_SHA256, messages, lengths, SIZE_MAX, digests, 64));
    EXPECT(ABREAST_NULL_POINTER, abreast_hash_many(ABREAST_SHA256, NULL, lengths, 2, digests, 64));
    EXPECT(ABREAST_NULL_POINTER, abreast_hash_many(ABREAST_SHA256, messages, lengths + 1, 1, digests, 64));
    EXPECT(ABREAST_NULL_POINTER, abreast_hash(ABREAST_MD5, BYTES("a"), 1, NULL, 16));
    EXPECT(ABREAST_NULL_POINTER, abreast_hasher_new(ABREAST_MD5, NULL));
    EXPECT(ABREAST_UNKNOWN_ALGORITHM, abreast_hash(ABREAST_AES, NULL, 0, digests, 64));
    starts_with(digests, "eeeeeeee");
    OK(abreast_hash_many(ABREAST_SHA256, NULL, NULL, 0, NULL, 0));
}

static void prefixes(void) {
    const uint8_t *messages[] = {BYTES("a"), BYTES("bc")};
    size_t lengths[] = {1, 2};
    int64_t offsets[] = {0, 1, 3}, falling[] = {0, 2, 1};
    uint8_t digests[64];
    OK(abreast_hash_many_prefixed(ABREAST_SHA256, BYTES("a"), 1, messages, lengths, 2, digests, 64));
    starts_with(digests + 32, "ba7816bf");
    OK(abreast_hash_offsets_prefixed(ABREAST_MD5, BYTES("a"), 1, BYTES("xbc"), 3, offsets, 2, digests, 64));
    starts_with(digests + 16, "90015098");
    EXPECT(ABREAST_BAD_LENGTH, abreast_hash_offsets_prefixed(ABREAST_MD5, NULL, 0, BYTES("xbc"), 3, falling, 2, digests, 64));
    OK(abreast_hash_offsets_prefixed(ABREAST_MD5, NULL, 0, NULL, 0, NULL, 0, NULL, 0));
    OK(abreast_merkle_tree_hash(ABREAST_SHA256, messages, lengths, 2, digests, 32));
    starts_with(digests, "cbac0a1c");
}

static void shake(void) {
    const uint8_t *messages[] = {NULL, BYTES("abc")};
    size_t lengths[] = {0, 3};
    uint8_t many[400], one[200], streamed[200];
    AbreastHasher *hasher;
    OK(abreast_xof_many(ABREAST_SHAKE128, messages, lengths, 2, 200, many, sizeof many));
    starts_with(many + 396, "6aa5b4cd");
    OK(abreast_xof(ABREAST_SHAKE128, BYTES("abc"), 3, one, sizeof one));
    starts_with(one + 196, "6aa5b4cd");
    OK(abreast_hasher_new(ABREAST_SHAKE128, &hasher));
    OK(abreast_hasher_update(hasher, BYTES("abc"), 3));
    OK(abreast_hasher_xof(hasher, streamed, sizeof streamed));
    starts_with(streamed + 196, "6aa5b4cd");
    abreast_hasher_free(hasher);
    EXPECT(ABREAST_NOT_EXTENDABLE, abreast_xof(ABREAST_SHA3_256, NULL, 0, one, sizeof one));
}

static void keyed(void) {
    const uint8_t *key = BYTES("Jefe"), *message = BYTES("what do ya want for nothing?");
    const uint8_t *password = BYTES("password"), *salt = BYTES("salt");
    size_t four = 4, eight = 8, length = 28;
    uint8_t out[20];
    OK(abreast_hmac(ABREAST_MD5, key, 4, message, length, out, sizeof out));
    OK(abreast_hmac_verify(ABREAST_MD5, key, 4, message, length, out, 16));
    EXPECT(ABREAST_MISMATCH, abreast_hmac_verify(ABREAST_MD5, key, 4, message, length - 1, out, 16));
    starts_with(out, "750c783e6ab0b503");
    OK(abreast_hmac_many(ABREAST_SHA1, &key, &four, 1, &message, &length, 1, out, sizeof out));
    starts_with(out, "effcdf6ae5eb2fa2");
    OK(abreast_pbkdf2_many(ABREAST_SHA1, &password, &eight, 1, &salt, &four, 1, 4096, 20, out, 20));
    starts_with(out, "4b007901b765489a");
    EXPECT(ABREAST_NO_ITERATIONS, abreast_pbkdf2_many(ABREAST_SHA1, &password, &eight, 1, &salt, &four, 1, 0, 20, out, 20));
}

static void ciphers(void) {
    const uint8_t key[16] = {0x80}, iv[16] = {0};
    uint8_t first[32] = {0}, second[32] = {0};
    uint8_t *messages[] = {first, second};
    size_t lengths[] = {32, 16};
    AbreastCipher *aes, *serpent;
    OK(abreast_cipher_new(ABREAST_AES, key, 16, &aes));
    OK(abreast_cipher_new(ABREAST_SERPENT, key, 16, &serpent));
    const AbreastCipher *both[] = {aes, serpent};
    const uint8_t *ivs[] = {iv, iv};
    OK(abreast_encrypt_cbc_many(both, ivs, messages, lengths, 2));
    starts_with(first, "0edd33d3c621e546");
    starts_with(second, "264e5481eff42a46");
    OK(abreast_decrypt_cbc(aes, iv, 16, first, 32));
    OK(abreast_decrypt_ecb(serpent, second, 16));
    OK(abreast_ctr(aes, iv, 16, 4, first, 4));
    starts_with(first, "c621e54600000000");
    OK(abreast_encrypt_ecb(aes, second, 16));
    OK(abreast_encrypt_cbc(aes, iv, 16, second + 16, 16));
    starts_with(second, "0edd33d3c621e546");
    starts_with(second + 16, "0edd33d3c621e546");
    EXPECT(ABREAST_BAD_LENGTH, abreast_encrypt_ecb(aes, first, 17));
    EXPECT(ABREAST_BAD_IV_LENGTH, abreast_ctr(aes, iv, 12, 0, first, 1));
    EXPECT(ABREAST_BAD_KEY_LENGTH, abreast_cipher_new(ABREAST_AES, key, 15, &aes));
    abreast_cipher_free(aes);
    abreast_cipher_free(serpent);

    AbreastSnow2 *streams[2];
    memset(first, 0, 32);
    memset(second, 0, 32);
    for (int i = 0; i < 2; i++) OK(abreast_snow2_new(key, 16, iv, 16, &streams[i]));
    OK(abreast_snow2_apply_many(streams, messages, lengths, 2));
    OK(abreast_snow2_apply(streams[1], second + 16, 4));
    starts_with(first, "8d590ae9a74a7d05");
    starts_with(second + 16, "99b0a083");
    for (int i = 0; i < 2; i++) abreast_snow2_free(streams[i]);
}

static void resuming(void) {
    uint8_t state[2 * ABREAST_MAX_STATE_LEN], digests[16 + 32];
    size_t len;
    AbreastHasher *first, *copy, *restored;
    OK(abreast_hasher_new(ABREAST_MD5, &first));
    OK(abreast_hasher_update(first, BYTES("ab"), 2));
    OK(abreast_hasher_copy(first, &copy));
    OK(abreast_hasher_reset(first));
    OK(abreast_hasher_digest(first, digests, 16));
    starts_with(digests, "d41d8cd9");
    EXPECT(ABREAST_SHORT_OUTPUT, abreast_hasher_save(copy, state, 10, &len));
    OK(abreast_hasher_save(copy, state, sizeof state, &len));
    EXPECT(ABREAST_DAMAGED_STATE, abreast_hasher_restore(ABREAST_MD5, state, len - 1, &restored));
    EXPECT(ABREAST_FOREIGN_STATE, abreast_hasher_restore(ABREAST_SHA1, state, len, &restored));
    OK(abreast_hasher_restore(ABREAST_MD5, state, len, &restored));
    OK(abreast_hasher_update(restored, BYTES("c"), 1));
    OK(abreast_hasher_digest(restored, digests, 16));
    starts_with(digests, "90015098");
    abreast_hasher_free(first);
    abreast_hasher_free(copy);
    abreast_hasher_free(restored);

    const int algorithms[] = {ABREAST_MD5, ABREAST_SHA256};
    AbreastPool *pool;
    AbreastStream *upload, *resumed;
    EXPECT(ABREAST_BAD_LENGTH, abreast_pool_new(algorithms, 0, &pool));
    OK(abreast_pool_new(algorithms, 2, &pool));
    OK(abreast_stream_new(pool, &upload));
    OK(abreast_stream_update(upload, BYTES("ab"), 2));
    OK(abreast_stream_save(upload, state, sizeof state, &len));
    OK(abreast_stream_restore(pool, state, len, &resumed));
    abreast_pool_free(pool);
    OK(abreast_stream_update(resumed, BYTES("c"), 1));
    OK(abreast_stream_digests(resumed, digests, sizeof digests));
    starts_with(digests, "90015098");
    starts_with(digests + 16, "ba7816bf");
    abreast_stream_free(upload);
    abreast_stream_free(resumed);
}

int main(void) {
    hashes();
    prefixes();
    shake();
    keyed();
    resuming();
    ciphers();
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", ABREAST_VERSION_MAJOR, ABREAST_VERSION_MINOR, ABREAST_VERSION_PATCH);
    if (strcmp(version, ABREAST_VERSION) != 0 || strcmp(version, abreast_version()) != 0) {
        fprintf(stderr, "the header is of %s, the library of %s\n", version, abreast_version());
        return 1;
    }
    printf("abreast %s gives the known answers in C\n", abreast_version());
    return 0;
}
