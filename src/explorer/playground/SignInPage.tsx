import "@fontsource-variable/inter/wght.css";
import { useGraphiQLSettings } from "@graphiql/react";
import { type ComponentProps, useLayoutEffect } from "react";
import { SignIn } from "../app/session/SignIn";
import parts from "../app/ui/parts.css?inline";
import theme from "../app/ui/theme.css?inline";

/** The explorer's form. Its styles would upset GraphiQL's, so they are in the page only while it shows. */
export function SignInPage(props: ComponentProps<typeof SignIn>) {
  const { resolvedTheme } = useGraphiQLSettings();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = resolvedTheme;
    return () => document.documentElement.removeAttribute("data-theme");
  }, [resolvedTheme]);
  return (
    <>
      <style>{theme + parts}</style>
      <SignIn {...props} />
    </>
  );
}
