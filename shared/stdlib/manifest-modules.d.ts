// The build turns an imported manifest into its text.
declare module "*.ms" {
  const text: string;
  export default text;
}
