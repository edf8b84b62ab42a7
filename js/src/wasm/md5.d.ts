/** The module, by gzip and base64. `tools/build.ts` writes it. */
declare const base64: string;
export default base64;
