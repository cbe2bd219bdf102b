import * as $ from "gen-applyconfig/codegen-v1";
