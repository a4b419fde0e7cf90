// The build turns an imported page of the manual into its text.
declare module "*.md" {
  const text: string;
  export default text;
}
