import { gql } from "@apollo/client";
import { ASSET_NAME } from "../ui/queries";

export const REVIEWED = gql`
  fragment Reviewed on Review {
    verdict restricted notices
    owners { name email }
    newMarkings { marking dataset columns }
    changes { dataset column kind before after }
    consequences {
      dataset outcome columns reason file owners { name email }
      span { line column endLine endColumn }
      asset { ...AssetName }
    }
  }
  ${ASSET_NAME}
`;
