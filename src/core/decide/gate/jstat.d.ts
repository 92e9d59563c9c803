declare module "jstat" {
  const jStat: {
    /** The regularised incomplete beta function. */
    ibeta(x: number, a: number, b: number): number;
    lowRegGamma(a: number, x: number): number;
    normal: { inv(p: number, mean: number, deviation: number): number };
  };
  export default jStat;
}
